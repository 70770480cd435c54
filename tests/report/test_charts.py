from hypothesis import given
from hypothesis import strategies as st

from foveal.report.charts import ticks


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 6))))
def test_a_few_ticks_span_zero_and_every_value(values):
    marks = ticks(values)
    assert 2 <= len(marks) <= 7
    assert 0 in marks
    assert all(marks[0] - 1e-9 <= value <= marks[-1] + 1e-9 for value in values)
