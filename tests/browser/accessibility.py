from axe_playwright_python.sync_playwright import Axe


def list_violations(page, only=()):
    """Of all of axe's rules, or of those named in `only`."""
    options = {"resultTypes": ["violations"]}
    if only:
        options["runOnly"] = list(only)
    violations = Axe().run(page, options=options).response["violations"]
    return [(violation["id"], [node["html"] for node in violation["nodes"]]) for violation in violations]
