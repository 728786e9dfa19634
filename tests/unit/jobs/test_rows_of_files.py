from agency.jobs.submitting.files import File
from agency.jobs.submitting.rows import list_rows, load_row


def test_a_program_that_lives_on_sees_a_file_change(tmp_path):
    table = File("t.csv", tmp_path / "t.csv")
    for cities in (["Oslo"], ["Rome", "Bern"]):
        table.path.write_text("name,city\n" + "".join(f"Ann,{city}\n" for city in cities))

        texts = [load_row(row.path).decode() for row in list_rows([table])]

        assert all(city in text for city, text in zip(cities, texts, strict=True))
