"""The orders in which people do several conditions."""


def list_orders(n_conditions: int) -> list[tuple[int, ...]]:
    """A Williams design: each condition is in each place, and follows each other one, equally often."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(n_conditions)]
    orders = [tuple((one + shift) % n_conditions for one in first) for shift in range(n_conditions)]
    if n_conditions % 2 and n_conditions > 1:
        return orders + [order[::-1] for order in orders]
    return orders
