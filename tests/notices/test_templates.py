import letters
import pytest
from commands import run

from aboveboard.errors import InputError
from aboveboard.notices import samples, templates
from aboveboard.notices.library import shipped_templates


def replaced(folder, name, old, new):
    text = shipped_templates()[name]
    assert old in text
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text.replace(old, new), encoding="utf-8")
    return letters.settings(templates=str(folder), add=["colorado"])


def test_the_shipped_templates_can_be_copied_and_pass_their_own_check(tmp_path):
    assert run("notice", "--templates", "-o", tmp_path / "own").code == 0
    every = {"add": ["colorado", "eu"], "outside_information": True, "business_reasons": "on_request"}
    assert templates(letters.settings(templates="own", **every), tmp_path) == shipped_templates()
    assert run("notice", "--templates", "-o", tmp_path / "own").code == 2


def test_one_file_can_be_replaced(tmp_path):
    given = replaced(tmp_path, "en/decline.html", "We are sorry", "We regret")
    assert "We regret" in letters.letter(given=given).body


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("en/decline.html", "{{ parts.equal_credit() }}", "", "Equal Credit Opportunity Act notice"),
        ("vi/decline.html", "{{ parts.equal_credit() }}", "", "Equal Credit Opportunity Act notice"),
        ("es/report.html", "{{ parts.credit_report() }}", "", "bureau's name"),
        ("en/parts.html", "marital status, ", "", "lacks 'marital status'"),
        ("en/parts.html", "{{ agency.name }}", "our regulator", "federal agency's name"),
        ("en/parts.html", "in reasons %}", "in reasons[:1] %}", "leaves out the reasons"),
        ("en/parts.html", "{{ score.date }}", "", "its range, date and source"),
        ("en/parts.html", "in score.factors %}", "in reasons %}", "key factors"),
        ("en/parts.html", "dispute it", "live with it", "lacks 'dispute'"),
        ("en/counteroffer.html", "{{ parts.offer() }}", "", "terms offered"),
        ("en/decline.html", "{{ parts.automated_decision() }}", "", "Colorado"),
        ("en/incomplete.html", "{{ deadline }}", "soon", "deadline"),
        ("en/pricing.html", "less favorable", "other", "less favorable"),
        ("en/decline.html", "h1>", "p>", "a heading"),
        ("en/decline.html", "<h1>", "{% if %}<h1>", r"en/decline\.html, line 2"),
        ("en/decline.html", "{{ amount }}", "{{ ammount }}", "'ammount' is undefined"),
        ("en/decline.html", "We are sorry", "We & you", "not well formed"),
        ("en/decline.html", "<h1>", "<script>1</script><h1>", "use only these tags"),
        ("en/decline.html", "<h1>", '<h1 onclick="x">', "no attributes"),
        ("en/decline.html", "<h1>", "Loose words<h1>", "words directly inside"),
        ("en/decline.html", "<h1>", "<table><tr><td>1</td></tr></table><h1>", "one <th>"),
        ("en/decline.html", "{{ amount }}", "{{ name.__class__.__mro__ }}", "unsafe"),
        ("en/decline.html", "{{ amount }}", "{{ reasons.clear() }}", "unsafe"),
        ("en/decline.html", "{{ amount }}", '{% include "../policy.toml" %}', "cannot be filled in"),
        ("en/decline.html", "{{ amount }}", '{% include "en/decline.html" %}', "cannot be filled in"),
        ("en/decline.html", "{{ amount }}", '{{ "a" * 200000 }}', "more than 100,000"),
        ("es/phrases.toml", "# Your", "Your", "not valid TOML"),
        ("es/phrases.toml", "# Your", "a = 1 #", "its translation"),
    ],
)
def test_a_template_that_lacks_a_part_or_oversteps_is_refused(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        templates(replaced(tmp_path, name, old, new))


def test_a_part_left_out_for_some_applicants_only_is_caught_in_their_letters(tmp_path):
    notice = "{{ parts.equal_credit() }}"
    given = replaced(tmp_path, "en/decline.html", notice, f'{{% if name != "Ann" %}}{notice}{{% endif %}}')
    samples.check_templates(templates(given), given)
    with pytest.raises(InputError, match="Equal Credit"):
        letters.letter(given=given, name="Ann")


def test_a_misnamed_file_or_an_empty_folder_is_refused(tmp_path):
    given = letters.settings(templates=str(tmp_path))
    with pytest.raises(InputError, match="holds no templates"):
        templates(given)
    (tmp_path / "en").mkdir()
    (tmp_path / "en/decline.htm").write_text("")
    with pytest.raises(InputError, match=r"Did you mean 'en/decline\.html'"):
        templates(given)
