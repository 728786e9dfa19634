import tracemalloc
from pathlib import Path
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from agency.jobs.submitting.listing import File, Listing

names = st.lists(st.text("ab长\udce9 #", min_size=1, max_size=4), max_size=12)


@given(names, names, st.slices(12))
def test_it_behaves_as_a_list_across_its_pages(first, second, part):
    one, other = ([File(n, Path("/in", n[1:], n)) for n in each] for each in (first, second))
    files = one + other

    with patch("agency.jobs.submitting.listing.PAGE", 3):
        listing = Listing.of(one) + Listing.of(other)

        assert (list(listing), len(listing), listing[part]) == (files, len(files), files[part])
        assert list(reversed(listing)) == files[::-1]
        assert listing.folders == {str(file.path.parent) for file in files}


def test_a_file_takes_a_few_bytes():
    count = 40_000
    tracemalloc.start()
    try:
        listing = Listing((f"in/{n}.txt", f"/home/ann/in/{n}.txt") for n in range(count))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert listing[-1].name == f"in/{count - 1}.txt"
    assert held < 20 * count
