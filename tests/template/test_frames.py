import pickle

from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.extract.document import Document
from sentinel.model import Frame
from sentinel.template.frames import HostGroups, Membership
from sentinel.template.matching import fingerprint
from tests.template import sites

OAK = Frame(frozenset(sites.frame_texts("Oak")))


class Host:
    """Updates as a daemon would: nothing but the saved bytes lasts from one round to the next."""

    def __init__(self, pages):
        self.pages = pages
        self.saved = None

    def update(self, start_over=False):
        groups = HostGroups("127.0.0.1", self.saved)
        if start_over:
            groups.start_over()
        versions = {source: repr(page) for source, page in self.pages.items()}
        self.parsed = groups.outdated(versions)
        for source in self.parsed:
            page = self.pages[source]
            from_worker = pickle.loads(pickle.dumps(page and fingerprint(page)))
            groups.place(source, versions[source], from_worker)
        self.saved = groups.save()
        return groups.memberships()


def sources(site, count, **changes):
    return {f"{site}{number}": sites.page(site, number, **changes) for number in range(count)}


def test_a_trusted_group_gives_a_frame_and_a_small_one_only_a_name():
    found = Host(sources("Oak", 10) | sources("Elm", 2) | sources("Ash", 1)).update()
    assert {found[f"Oak{number}"] for number in range(10)} == {Membership(found["Oak0"].group, OAK)}
    assert found["Elm0"] == found["Elm1"] == Membership(found["Elm0"].group, Frame())
    assert found["Elm0"].group not in (None, found["Oak0"].group)
    assert "Ash0" not in found


def test_only_changed_pages_are_parsed_again():
    host = Host(sources("Oak", 10))
    before = host.update()
    assert (host.update(), host.parsed) == (before, [])
    host.pages["Oak3"] = sites.page("Oak", 3, news=", updated")
    assert (host.update(), host.parsed) == (before, ["Oak3"])


def test_the_only_page_of_a_host_is_not_parsed_until_there_is_another():
    host = Host(sources("Oak", 1))
    assert (host.update(), host.parsed) == ({}, [])
    host.pages = sources("Oak", 2)
    assert host.update().keys() == {"Oak0", "Oak1"}


def test_ten_sources_on_one_page_do_not_turn_its_data_into_a_frame():
    found = Host({f"view{n}": sites.page("Oak", 1) for n in range(10)}).update()
    assert len(found) == 10
    assert {membership.frame for membership in found.values()} == {Frame()}


def test_a_group_that_falls_below_ten_gives_no_frame():
    host = Host(sources("Oak", 10))
    name = host.update()["Oak0"].group
    del host.pages["Oak9"]
    assert set(host.update().values()) == {Membership(name, Frame())}


def test_an_unreadable_page_leaves_its_group_and_is_not_tried_again():
    host = Host(sources("Oak", 3))
    host.update()
    host.pages["Oak1"] = None
    assert host.update().keys() == {"Oak0", "Oak2"}
    host.update()
    assert host.parsed == []


def test_a_redesigned_page_does_not_cut_the_frame_of_the_others():
    long_menu = (*sites.MENU, *(f"Section {number}" for number in range(30)))
    host = Host(sources("Oak", 12, menu=long_menu))
    before = host.update()["Oak5"]
    host.pages |= sources("Oak", 2)
    found = host.update()
    assert found["Oak5"] == before
    assert found["Oak0"].group == found["Oak1"].group != before.group


def test_starting_over_learns_new_menu_entries_and_keeps_the_names():
    host = Host(sources("Oak", 10) | sources("Elm", 3))
    before = host.update()
    host.pages |= sources("Oak", 10, menu=(*sites.MENU, "Blog")) | sources("Ash", 2)
    assert "Oak Blog" not in host.update()["Oak0"].frame.texts
    after = host.update(start_over=True)
    assert after["Oak0"].frame.texts == OAK.texts | {"Oak Blog"}
    assert all(after[source].group == before[source].group for source in before)
    assert len({membership.group for membership in after.values()}) == 3


def test_a_save_in_another_format_is_dropped():
    host = Host(sources("Oak", 10))
    host.saved = b'{"format": 0}'
    assert host.update()["Oak0"].frame == OAK


CHANGES = st.tuples(st.integers(0, 12), st.sampled_from(["Oak", "Oak", "Elm", None]), st.booleans())


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(CHANGES, max_size=8))
def test_a_frame_is_always_on_the_page_of_its_source(changes):
    host = Host(sources("Oak", 13, menu=(*sites.MENU, "Sale")))
    host.update()
    for number, site, start_over in changes:
        host.pages[f"Oak{number}"] = site and sites.page(site, number)
        for source, membership in host.update(start_over).items():
            tree = Document(host.pages[source]).tree
            assert membership.frame.texts <= {tree.text[start:end] for start, end, _ in tree.runs}
