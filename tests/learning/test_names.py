import pytest

from memoranda_memory.entities.names import MAX_NAMES, entity_key, names_in


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("My doctor is Petra Lindqvist.", ["Petra Lindqvist"]),
        ("Marta lives in Porto. Marta's cat is called Miso.", ["Marta", "Porto", "Miso"]),
        ("Tag the commit. Customer meetings are held on Mondays.", []),
        ("Backups are kept for 30 days", []),
        ("The Bank of England hired Dr. O'Neill and I agreed", ["Bank of England", "O'Neill"]),
        ("Hey Mel! I'm moving PostgreSQL to AWS on my iPhone", ["Mel", "PostgreSQL", "AWS", "iPhone"]),
        ("Вчера мы видели Анну в Москве", ["Анну", "Москве"]),
        ("We asked ACME, then Acme again", ["ACME"]),
    ],
)
def test_names_are_found_by_their_capitals(text, names):
    assert names_in(text) == names


def test_the_number_of_names_is_bounded():
    assert len(names_in(" and ".join(f"with Name{n}" for n in range(500)))) == MAX_NAMES


def test_case_and_spacing_do_not_make_another_entity():
    assert entity_key("  petra   STRASSE") == entity_key("Petra Straße")
