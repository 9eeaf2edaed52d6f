"""The stand-in counts what each person has really been paid."""

import random
import re

import pytest

from crowd.models import Payout
from crowd.prolific import client, paying, sending
from tests.people import route


@pytest.fixture
def people(lab):
    return [lab.take_part() for _ in range(3)]


def assert_paid(lab, people, bonus):
    assert lab.prolific.rewards == dict.fromkeys(people, 30)
    assert lab.prolific.bonuses == (dict.fromkeys(people, bonus) if bonus else {})


def test_the_confirmation_shows_the_people_and_the_total_and_pays_just_that(lab, people):
    lab.post("payments/", number=3, payment="unpaid")
    stopped, person = lab.arrive()
    person.answer()
    lab.prolific.submit(stopped, person.post("/api/v1/stop/").json()["exit"]["code"])
    page, confirm = lab.review(per_person="1", per_answer="0.011")
    # Six answers come to 7 pence, and one to 2. The fee is a third.
    for words in ("Pay 3 people?", "Rewards GBP 0.60", "Bonuses GBP 2.16", "GBP 0.72", "Pay GBP 3.48", *people[:2]):
        assert words in page
    assert people[2] not in page
    lab.pass_time()
    assert_paid(lab, [], 0)
    assert "Paying 3 people" in confirm()
    lab.pass_time()
    lab.pass_time()
    assert lab.prolific.rewards == dict.fromkeys(people[:2], 30)
    assert lab.prolific.bonuses == dict.fromkeys(people[:2], 107) | {stopped: 2}
    assert lab.prolific.balance == 1_000_000 - 288
    page = lab.get("payments/")
    assert "approved 2 people, and bonuses of GBP 2.16 are paid" in page
    assert "To be paid 0 Awaiting your decision 1 Not paid 1 Paid by the panel 2" in page
    assert re.search(r'"Pay A0001"\s+disabled', lab.site.get(f"/studies/{lab.study.slug}/payments/").text)
    assert [lab.prolific.find_submission(one)["status"] for one in (people[2], stopped)] == ["AWAITING REVIEW"] * 2


def test_pressing_twice_or_in_two_tabs_pays_once(lab, people):
    lab.prolific.settles_at_once = False
    (_, first), (_, second) = lab.review(per_person=1), lab.review(per_person=2)
    first()
    assert ["nothing was sent" in press() for press in (first, second)] == [True, True]
    for _ in range(2):
        lab.pass_time()
        first(), second()
        lab.prolific.settle()
    lab.pass_time()
    assert_paid(lab, people, 100)


def test_a_later_payment_covers_only_newcomers_and_the_difference(lab, people):
    lab.pay(per_person=1)
    lab.pass_time()
    people.append(lab.take_part())
    assert "Pay 1 person?" in lab.review(per_person=1)[0]
    listed = lab.researcher.get(route(lab.study, "bonuses.txt?per_person=1.5")).getvalue().decode().split()
    assert listed == [f"{one},{amount}" for one, amount in zip(people, ["0.50"] * 3 + ["1.50"], strict=True)]
    lab.pay(per_person="1.5")
    assert_paid(lab, people, 150)


def test_only_those_who_were_shown_are_paid(lab, people):
    _, confirm = lab.review(per_person=1)
    lab.take_part()
    lab.pass_time()
    lab.post("payments/", number=1, payment="unpaid")
    assert "owed to 1 person changed" in confirm()
    # Even after the confirmation, until it is sent.
    lab.post("payments/", number=2, payment="unpaid")
    lab.pass_time()
    assert_paid(lab, people[2:], 100)


@pytest.mark.parametrize("route_name", ["move_submission", "read_submission", "set_up_bonuses", "pay_bonuses"])
@pytest.mark.parametrize("fault", ["lose", "crash", "hang", "throttle"])
def test_a_fault_at_any_step_ends_with_everyone_paid_once(lab, people, route_name, fault, monkeypatch):
    lab.review(per_person=1)[1]()
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.5 if fault == "hang" else 20)
    lab.prolific.settles_at_once = False
    lab.prolific.fail(route_name, fault)
    lab.pass_time()
    monkeypatch.undo()
    # An impatient researcher tries again, before Prolific shows any bonus.
    for _ in range(2):
        lab.pay(per_person=1)
        lab.pass_time(seconds=130)
    lab.prolific.settle()
    lab.pass_time(seconds=600)
    assert_paid(lab, people, 100)
    assert set(Payout.objects.values_list("state", "fault")) == {("paid", "")}


def test_a_bonus_that_never_arrived_is_paid_again_only_when_the_payer_says_so(lab, people):
    lab.prolific.fail("pay_bonuses", "drop")
    lab.pay(per_person=1)
    lab.post("payments/prolific/", give_up="", confirmed="")
    lab.pass_time(seconds=3_700)
    lab.pay(per_person=1)
    assert_paid(lab, people, 0)
    assert "does not show 3 bonuses" in lab.get("payments/")
    assert people[0] in lab.post("payments/prolific/", give_up="")
    lab.post("payments/prolific/", give_up="", confirmed="")
    lab.pay(per_person=1)
    assert_paid(lab, people, 100)


def test_too_little_money_is_named_and_a_top_up_mends_it(lab, people):
    lab.prolific.balance = 5
    lab.pay(per_person=1)
    assert "not enough funds. 3 payments were not made" in lab.get("payments/")
    lab.prolific.balance = 1_000
    lab.pass_time()
    assert_paid(lab, people, 0)
    lab.pay(per_person=1)
    assert_paid(lab, people, 100)
    assert "not made" not in lab.get("payments/")


def test_what_prolific_has_paid_is_deducted_after_a_restore_or_payment_by_hand(lab, people):
    by_hand = lab.prolific.set_up_bonuses(lab.prolific.study["id"], f"{people[0]},0.40\n{people[1]},1.00")
    lab.prolific.pay_bonuses(by_hand["id"])
    lab.pay(per_person=1)
    assert_paid(lab, people, 100)
    Payout.objects.all().delete()
    lab.pay(per_person=1)
    assert_paid(lab, people, 100)


def test_waiting_payments_can_be_cancelled_even_while_the_bonuses_are_set_up(lab, people, monkeypatch):
    lab.review(per_person=1)[1]()
    set_up = client.Client.set_up_bonuses

    def cancel_meanwhile(*arguments):
        lab.post("payments/prolific/", cancel="")
        return set_up(*arguments)

    monkeypatch.setattr(client.Client, "set_up_bonuses", cancel_meanwhile)
    lab.pass_time()
    assert_paid(lab, people, 0)


def test_ids_are_not_erased_unasked_under_a_payment(lab, people):
    lab.post("state/", state="closed")
    lab.review(per_person=1)[1]()
    assert "not confirmed 6 payments" in lab.researcher.post(route(lab.study, "erase-ids/")).text


def test_a_withdrawal_changes_nothing_about_pay(lab, people):
    lab.pay(per_answer="0.1")
    lab.post("people/1/withdraw/", confirmed="")
    assert lab.study.annotators.exclude(withdrawn_at=None).count() == 1
    lab.pass_time()
    assert "nothing was sent" in lab.review(per_answer="0.1")[0]
    assert_paid(lab, people, 60)


@pytest.mark.parametrize("seed", range(3))
def test_nobody_is_overpaid_whatever_fails_and_whatever_is_pressed(lab, people, seed, monkeypatch):
    for module in (sending, paying):
        monkeypatch.setattr(module, "MAX_BONUSES", 2)
    chance, prolific, pages = random.Random(seed), lab.prolific, []
    prolific.settles_at_once = False
    routes = ["move_submission", "read_submission", "set_up_bonuses", "pay_bonuses", "pay_bonuses", "pay_bonuses"]
    for bonus in range(10, 160, 10):
        pages.append(lab.review(per_person=bonus / 100)[1])
        prolific.fail(chance.choice(routes), chance.choice(["lose", "crash", "drop", "refuse", "throttle"]))
        pages[-1](), chance.choice(pages)()
        lab.pass_time(seconds=130)
        if chance.random() < 0.5:
            prolific.settle()
            lab.pass_time(seconds=3_700)
            lab.post("payments/prolific/", give_up="", confirmed="")
        assert max(prolific.bonuses.values(), default=0) <= bonus
    assert prolific.calls["pay_bonuses"] > 5
    for route_name in routes:
        prolific.fail(route_name, None, times=0)
    for _ in range(3):
        prolific.settle()
        lab.pass_time(seconds=7_200)
        lab.post("payments/prolific/", give_up="", confirmed="")
        lab.pay(per_person="1.5")
    assert_paid(lab, people, 150)
