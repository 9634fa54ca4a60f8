import pytest

from aboveboard.fairness.bases import Basis, Caution, basis_of, caution_of, describes_area, is_geography

NAMES = {
    Basis.RACE: "race derived_race applicant_race-1 Black is_white pct_black AfricanAmerican minority_owned "
    "tract_minority_population_percent",
    Basis.COLOR: "colour skin_tone applicantColor",
    Basis.RELIGION: "Religion is_muslim religious_affiliation",
    Basis.NATIONAL_ORIGIN: "derived_ethnicity hispanic nationality country_of_birth birthplace NationalOrigin",
    Basis.SEX: "SEX CODE_GENDER female co-applicant_sex isMale women_owned Gender2",
    Basis.MARITAL_STATUS: "MARRIAGE Married maritalstatus NAME_FAMILY_STATUS personal_status is_single",
    Basis.PUBLIC_ASSISTANCE: "public_assistance_income on_welfare receives_snap foodstamps section8",
    Basis.CREDIT_RIGHTS: "fcra_disputes",
    Basis.AGE: "age AGE Âge person_age applicant_age_above_62 AgeInYears age_at_application DOB DAYS_BIRTH birthdate "
    "borrowerage age_group",
    None: "average account_age loan_age CLAGE business_age Essex Middlesex black_book_value mortgage vehicle_color "
    "age_of_oldest_account customer_account_age minority_interest single_family white_collar trace grace_period "
    "snapshot_date coverage AverageMInFile term_360 no_of_dependents state race_track_revenue status",
}


@pytest.mark.parametrize(("name", "basis"), [(name, basis) for basis, names in NAMES.items() for name in names.split()])
def test_a_name_is_read_by_its_words(name, basis):
    assert basis_of(name) is basis


@pytest.mark.parametrize(
    "name", ["zip", "ZIP Code", "zipcode", "zip3", "BorrZip", "postcode", "postal_code", "census_tract", "block_group"]
)
def test_small_areas_are_geography(name):
    assert is_geography(name)


@pytest.mark.parametrize("name", ["state", "addr_state", "contract", "zipper_sales", "urban_rural"])
def test_other_names_are_not(name):
    assert not is_geography(name)
    assert not describes_area(name)


@pytest.mark.parametrize("name", ["tract_median_income", "zip_income", "income_by_zip"])
def test_a_fact_about_an_area_is_not_its_code(name):
    assert describes_area(name)
    assert not is_geography(name)


@pytest.mark.parametrize(
    ("name", "caution"),
    [
        ("NAME_INCOME_TYPE", Caution.INCOME_TYPE),
        ("Part-time", Caution.INCOME_TYPE),
        ("child_support", Caution.INCOME_TYPE),
        ("telephone", Caution.TELEPHONE),
        ("CNT_CHILDREN", Caution.CHILDREN),
        ("NumberOfDependents", None),
        ("income", None),
    ],
)
def test_cautions(name, caution):
    assert caution_of(name) is caution
