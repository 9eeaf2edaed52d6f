class Refusal(ValueError):
    """A request that breaks a rule. Its message is a sentence for the person who made it."""
