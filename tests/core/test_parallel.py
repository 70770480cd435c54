import itertools

from foveal.core.parallel import map_ahead


def test_results_keep_their_order_and_an_endless_source_is_barely_read():
    source = itertools.count()
    squares = map_ahead(lambda number: number**2, source, threads=3)
    assert list(itertools.islice(squares, 20)) == [number**2 for number in range(20)]
    assert next(source) < 30
