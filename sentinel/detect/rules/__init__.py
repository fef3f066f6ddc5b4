"""The rules of verification. Each reads a comparison, and gives a signal for each fault."""

from collections.abc import Callable, Iterator

from sentinel.detect.comparison import Comparison
from sentinel.detect.rules import (
    fields,
    keys,
    lists,
    meaning,
    optional_fields,
    quantities,
    records,
    wording,
)
from sentinel.detect.rules.page import completeness, identity, intent, missed, sections
from sentinel.model import Verdict

Rule = Callable[[Comparison], Iterator[Verdict]]

NOT_THE_DATA: tuple[Rule, ...] = (
    identity.another_page,
    identity.stray_later_page,
    sections.another_section,
    sections.in_an_aside,
    keys.another_list,
    completeness.cut_short,
    keys.unfinished_line,
    sections.passed_over_records,
    sections.passed_over_values,
    sections.said_to_be_missing,
)
"""A candidate that fails one of these is not even a hint that the data is on the page."""

MISREADINGS: tuple[Rule, ...] = (
    meaning.changed_label,
    keys.renamed_key,
    keys.unrelated_list,
    meaning.crossed_labels,
    meaning.stale_value,
    intent.lost_filter,
)
"""A wrapper that fails one of these reads the wrong thing, however well its values fit."""

FLAWS: tuple[Rule, ...] = (
    completeness.stand_ins,
    completeness.notice_by_the_list,
    quantities.changed_unit,
    quantities.changed_scale,
    quantities.default_values,
    quantities.swapped_day_and_month,
    records.unusual_count,
    records.repeated_records,
    records.repeated_keys,
    records.notice_as_record,
    keys.lost_column,
    fields.unlike_values,
    fields.unlike_later_page,
    fields.swapped_fields,
    records.incomplete_records,
    lists.resized_lists,
    lists.dropped_members,
    lists.foreign_members,
    wording.added_wording,
    wording.added_badge,
    wording.badge_under_a_repair,
    meaning.moved_value,
    quantities.reversed_order,
    quantities.shuffled_values,
    missed.dropped_records,
    missed.missed_entries,
    missed.unread_entries,
    optional_fields.missed_values,
    optional_fields.borrowed_values,
    intent.narrowed_item,
)
"""In the order in which their reasons help a reader."""

OF_ANY_RECORDS: tuple[Rule, ...] = (
    completeness.stand_ins,
    meaning.changed_label,
    keys.renamed_key,
    meaning.crossed_labels,
    meaning.stale_value,
    quantities.changed_unit,
    quantities.default_values,
    keys.lost_column,
    fields.unlike_values,
)
"""Those that ask what the fields mean. The others ask for the same records or the same title."""
