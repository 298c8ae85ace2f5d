"""A page as it is for a token that may only read."""


def reload_as_reader(page):
    """The pages learn the token's scope from this one reply."""

    def with_read_scope(route):
        route.fulfill(json=route.fetch().json() | {"scope": "read"})

    page.route("**/v1/project", with_read_scope)
    page.reload()


def button_names(within):
    return within.get_by_role("button").all_inner_texts()
