"""A researcher who changes their mind while setting up a study."""

from playwright.sync_api import expect

from crowd.models import Study


def test_edited_instructions_follow_the_task_and_the_medium_up_to_launch(researcher, dashboard):
    dashboard.get_by_role("link", name="New study").first.click()
    # The form shows before its script has loaded.
    dashboard.wait_for_url("**/new/")
    dashboard.get_by_label("Title").fill("Trees")
    dashboard.get_by_text("Wording and length").click()
    instructions = dashboard.get_by_label("Instructions")
    dashboard.get_by_role("radio", name="Choice").check()
    instructions.fill(f"{instructions.input_value()} Think of the wood.")
    dashboard.get_by_role("radio", name="Odd one out").check()
    assert instructions.input_value().startswith("You will see three images.")
    dashboard.get_by_label("Title").press("Enter")
    dashboard.wait_for_url("**/images/")
    researcher.upload(study := Study.objects.get(), {"trees.txt": b"oak\nelm\nash\npine\nfir\n"})
    dashboard.goto(f"/studies/{study.slug}/launch/")
    expect(dashboard.get_by_text("You will see three texts. Choose the one that is least like")).to_be_visible()
    expect(dashboard.get_by_text("go with your first impression. Think of the wood.")).to_be_visible()
