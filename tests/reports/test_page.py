from browser import visiting


def test_the_page_asks_for_nothing_and_names_stay_text(model):
    # With the content policy off, so that it cannot hide a fault in the escaping.
    with visiting(model.folder / "report.html", bypass_csp=True) as visit:
        page = visit.page
        assert page.locator("h1").text_content() == model.markup
        assert page.locator("script, img, b").count() == 0
        assert page.locator("figure svg").count() == page.locator("[role=img][aria-label]").count() > 8
        assert (visit.requests, visit.complaints) == ([], [])


def test_the_page_fits_a_phone_and_its_policy_stops_scripts(model):
    with visiting(model.folder / "report.html", width=360) as visit:
        page = visit.page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert visit.complaints == []
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = true'}))")
        assert page.evaluate("window.ran") is None
