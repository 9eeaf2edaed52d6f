"""Whether more answers would help, in words."""

from tercet.statistics.forecast import N_MORE_ANSWERS, Forecast, bound_gain

NO_FORECAST_YET = (
    "Once there are enough answers to show that the map beats chance, this says what more answers would add."
)
TOO_FEW_TO_FORECAST = "The map beats chance, but there are too few answers to tell what more of them would add."


def state_trend(forecast: Forecast) -> str:
    if forecast.is_flat:
        return "The map has stopped improving."
    return "The map may still improve." if forecast.has_few_queries_left else "The map is still improving."


def state_gains(forecast: Forecast) -> str:
    more = f"Another {N_MORE_ANSWERS:,} answers"
    if not forecast.has_few_queries_left:
        more += " to new queries"
    return (
        f"{more} would likely add {spell_gain(forecast.gain_of_1000)} of held-out accuracy, "
        f"and doubling the answers {spell_gain(forecast.gain_of_doubling)}."
    )


def spell_gain(gain: float) -> str:
    low, high = (100 * end for end in bound_gain(gain))
    if high < 0.1:
        return "less than 0.1 points"
    if low < 0.05:
        return f"up to {high:.1f} points"
    return f"about {100 * gain:.1f} points ({low:.1f} to {high:.1f})"
