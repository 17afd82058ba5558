import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from contract import check_grid
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import KDE, cv_score, density, kernel_sum, select_bandwidth
from kdefast.compat._common import density_at
from kdefast.door.lengths import read_length, read_lengths
from kdefast.door.points import read_place
from kdefast.door.sample import read_sample
from kdefast.door.schema import Schema

DAY = 86400.0
HOUR = np.timedelta64(1, "h")
START = np.datetime64("2024-03-01")
DAYS = np.array([0, 1, 1, 2, 4, 7, 12])
SPANS, SECONDS = DAYS.astype("m8[D]"), DAYS * DAY
DATES = START + SPANS
ANCIENT = DATES - np.timedelta64(400_000, "D")
PARIS = pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
SIZES = np.array([3.5, 1, 2, 4, 2.5, 3, 1])
MIXED = pd.DataFrame({"when": DATES, "size": SIZES})
EXPECTED = oracle.pdf(SECONDS, SECONDS, DAY)

NAIVE_FORMS = [
    *(DATES.astype(unit) for unit in ("M8[D]", "M8[15m]", "M8[s]", "M8[250ms]", ">M8[ns]")),
    list(DATES),
    DATES.tolist(),
    DATES.astype("M8[us]").tolist(),
    pd.Series(DATES),
    pd.Series(DATES).astype("category"),
    pd.DatetimeIndex(DATES).as_unit("ns"),
    list(pd.Series(DATES)),
    pl.Series(DATES),
    pl.Series(DATES).cast(pl.Datetime("ms")),
    pd.DataFrame({"when": DATES}),
    pl.DataFrame({"when": DATES}),
]
AWARE_FORMS = [
    PARIS,
    pd.DatetimeIndex(PARIS).tz_convert("Asia/Tokyo"),
    list(PARIS),
    [stamp.to_pydatetime() for stamp in PARIS],
    pl.Series(DATES.astype("M8[us]")).dt.convert_time_zone("Europe/Paris"),
]
DURATION_FORMS = [
    SPANS,
    SPANS.astype("m8[ns]"),
    SPANS.tolist(),
    pd.Series(SPANS),
    list(pd.Series(SPANS)),
    pl.Series(SPANS.astype("m8[ms]")),
]


def seconds(times, start=START):
    return (times - start) / np.timedelta64(1, "s")


def schema_of(data):
    return read_sample(data, None, None, False, own=False).rows.schema


@pytest.mark.parametrize(
    ("form", "usual"),
    [(form, DATES) for form in NAIVE_FORMS]
    + [(form, PARIS) for form in AWARE_FORMS]
    + [(form, SPANS) for form in DURATION_FORMS],
)
def test_every_form_of_times_is_read_as_seconds(form, usual):
    assert_allclose(KDE(form, DAY).pdf(usual), EXPECTED, rtol=1e-6)
    assert_allclose(KDE(usual, DAY).pdf(form).ravel(), EXPECTED, rtol=1e-6)


@pytest.mark.parametrize(
    ("start", "unit", "tick"),
    [
        (np.datetime64("2024-03-01T23:59:59.999999997"), "ns", 1e-9),
        (np.datetime64("0800-12-25"), "us", 1e-6),
        (np.datetime64("-40000-01-01"), "D", DAY),
        (np.timedelta64(9000, "D"), "ns", 1e-9),
        (np.timedelta64(10**18, "as"), "as", 1e-18),
    ],
)
def test_the_finest_ticks_survive_at_any_offset(start, unit, tick):
    data = start + DAYS.astype(f"m8[{unit}]")
    kde = KDE(data, np.timedelta64(1, unit), rtol=0)
    assert_allclose(kde.pdf(list(data)) * tick, EXPECTED * DAY, rtol=1e-12)
    schema = schema_of(data)
    assert_array_equal(schema.restore_axis(schema.measure_axis(data, 0), 0), data)


def test_months_are_their_first_days():
    months = np.datetime64("2024-01") + DAYS.astype("m8[M]")
    plain = seconds(months.astype("M8[D]"))
    assert_allclose(KDE(months, 3e6).pdf(months), oracle.pdf(plain, plain, 3e6), rtol=1e-6)


def test_iso_strings_are_places():
    assert_allclose(KDE(DATES, DAY).pdf(["2024-03", "2024-03-02T00:00"]), EXPECTED[:2], rtol=1e-6)
    assert KDE(PARIS, DAY).pdf("2024-03-01T01:00+01:00") == pytest.approx(EXPECTED[0], rel=1e-6)
    schema = schema_of([np.datetime64("2024-03-01T00:00:00.000000001")])
    assert read_place("2024-03-01T00:00:00.000000004", "low", schema, 0) == 3e-9


@pytest.mark.parametrize(
    "data",
    [
        np.append(DATES, np.datetime64("NaT", "D")),
        [*DATES.tolist(), None],
        [*PARIS, pd.NaT],
        PARIS.reindex(range(8)),
        pl.Series([*SPANS.tolist(), None]),
    ],
)
def test_a_missing_time_follows_the_nan_policy(data):
    with pytest.raises(ValueError, match=r"missing values \(row 7\)"):
        KDE(data, DAY)
    assert_allclose(KDE(data, DAY, nan_policy="omit").pdf(data), [*EXPECTED, np.nan], rtol=1e-6)


def test_masked_times_are_omitted():
    data = np.ma.array(np.append(DATES, START), mask=[0] * 7 + [1])
    assert_allclose(KDE(data, DAY).pdf(data), [*EXPECTED, np.nan], rtol=1e-6)


@pytest.mark.parametrize(
    "data", [MIXED, pl.DataFrame({"when": DATES, "size": SIZES}), MIXED.to_numpy().tolist()]
)
def test_times_and_numbers_mix(data):
    kde, plain = KDE(data, [24 * HOUR, 2]), np.c_[SECONDS, SIZES]
    expected = oracle.pdf(plain, plain, [DAY, 2])
    assert_allclose(kde.pdf(MIXED), expected, rtol=1e-6)
    for point in ([pd.Timestamp(START), 3.5], ("2024-03-01", 3.5), MIXED.iloc[0]):
        assert kde.pdf(point) == pytest.approx(expected[0], rel=1e-6)
    assert_array_equal(KDE(data, kde.bandwidth).pdf(), kde.pdf())


def test_labels_put_mixed_points_and_bandwidths_in_order():
    kde = KDE(MIXED, pd.Series({"size": 2, "when": pd.Timedelta("1D")}))
    assert_array_equal(kde.H, np.diag([DAY**2, 4]))
    assert kde.pdf(MIXED.iloc[0][::-1]) == kde.pdf(MIXED[["size", "when"]])[0]


def test_large_integers_beside_times_stay_exact():
    data, plain = pd.DataFrame({"when": DATES, "id": 2**60 + DAYS}), np.c_[SECONDS, DAYS]
    assert_allclose(KDE(data, [DAY, 1]).pdf(data), oracle.pdf(plain, plain, [DAY, 1]), rtol=1e-6)


@pytest.mark.parametrize("width", [24 * HOUR, timedelta(1), pd.Timedelta("1D"), [24 * HOUR], 86400])
def test_a_bandwidth_is_a_duration_or_seconds(width):
    assert KDE(DATES, width).bandwidth == DAY


def test_the_other_calls_take_times():
    sums = oracle.kernel_sum(SECONDS, SECONDS, DAY, SIZES)
    assert_allclose(kernel_sum(PARIS, PARIS, timedelta(1), weights=SIZES), sums, rtol=1e-6)
    assert select_bandwidth(DATES) == pytest.approx(select_bandwidth(SECONDS))
    assert_allclose(cv_score(DATES, SPANS[3:5]), cv_score(SECONDS, SECONDS[3:5]))
    assert cv_score(DATES, timedelta(1)) == pytest.approx(cv_score(SECONDS, DAY))
    assert_allclose(KDE(DATES, DAY).cdf([START, np.inf]), KDE(SECONDS, DAY).cdf([0, np.inf]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KDE(DATES, DAY).pdf(3.5), "does not say from when"),
        (lambda: density(DATES, DAY, limits=(0, 1)), "does not say from when"),
        (lambda: KDE(DATES, DAY, bounds=(0, None)), "does not say from when"),
        (lambda: KDE(SECONDS, DAY).pdf(DATES), "real numbers, not dates"),
        (lambda: KDE(MIXED, DAY).pdf([START, HOUR]), "axis 1 of points.*not durations"),
        (lambda: KDE(SPANS, DAY).pdf(DATES), "has dates, but the data has durations"),
        (lambda: KDE(DATES, DAY).pdf(PARIS), "Give both a time zone"),
        (lambda: KDE(PARIS, DAY).pdf("2024-03-01"), "Give both a time zone"),
        (lambda: KDE([date(2024, 3, 1), datetime(2024, 3, 1, tzinfo=UTC)], 1), "mixes dates"),
        (lambda: KDE([HOUR, 3], 1), "mixes times and numbers"),
        (lambda: KDE(SECONDS, HOUR), "the data holds numbers"),
        (lambda: KDE(MIXED, HOUR), "axis 'size' of the data holds numbers"),
        (lambda: KDE(SECONDS, 1, period=HOUR), "the data holds numbers"),
        (lambda: KDE(DATES, START), "not a date"),
        (lambda: KDE(DATES, DAY, weights=SPANS), "weights must hold real numbers"),
        (lambda: KDE(DATES, DAY, atol=HOUR), "atol must hold real numbers"),
        (lambda: KDE(DATES, DAY).ppf([HOUR, 0.5]), "q must hold real numbers"),
        (lambda: density_at(DATES, DATES, DAY), "for the peer"),
    ],
)
def test_times_of_the_wrong_sort_are_refused(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KDE(DATES, np.timedelta64(1, "M")), "no fixed length"),
        (lambda: KDE(DATES, -HOUR), "must be positive"),
        (lambda: KDE(DATES, DAY).pdf("March"), "not a date like"),
        (lambda: KDE(MIXED, DAY).pdf([START, 1, 2]), "last axis must have length 2"),
        (lambda: KDE(DATES, DAY, bounds=("2024-03-02", None)), "such as 2024-03-01"),
        (lambda: density(DATES, DAY, limits=(pd.NaT, None)), "needs one value"),
        (lambda: density(DATES, 1e30), "years away"),
    ],
)
def test_times_that_make_no_sense_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("data", [DATES, PARIS, SPANS])
@pytest.mark.parametrize("size", [None, 50])
def test_a_grid_has_evenly_spaced_times(data, size):
    grid = density(data, DAY, size=size)
    (nodes,) = grid.axes
    assert len(set(np.diff(nodes))) == 1
    plain = seconds(nodes, SPANS[0] if data is SPANS else START)
    assert_allclose(grid.values, oracle.pdf(SECONDS, plain, DAY), atol=1e-6 * EXPECTED.max())
    assert_allclose(KDE(data, DAY).pdf(nodes), grid.values, atol=2e-6 * EXPECTED.max())


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("dims", [1, 2])
def test_values_are_at_the_nodes_where_no_step_divides_the_limits(kernel, dims):
    ticks = np.random.default_rng(0).integers(0, 1000, (5000, dims))
    start = np.datetime64("2024-03-01", "ns")
    data, end = start + ticks.astype("m8[ns]"), start + np.timedelta64(1000, "ns")
    grid = density(data, 90.5e-9, kernel=kernel, size=200, limits=(start, end))
    plain = type(grid)(tuple(seconds(axis) for axis in grid.axes), grid.values, grid.mass)
    check_grid(plain, ticks * 1e-9, 90.5e-9, 1e-6, kernel)


def test_stated_limits_are_the_end_nodes_to_the_nanosecond():
    low, high = np.array(["2019-01-01T00:00:00.000000001", "2030-01-01T00:00:00.000000007"], "M8")
    (nodes,) = density(DATES, DAY, size=512, limits=(low, high)).axes
    assert (nodes[0], nodes[-1], len(nodes)) == (low, high, 512)
    assert np.ptp(np.diff(nodes)) <= np.timedelta64(1, "ns")
    assert density(DATES, DAY, size=9, limits=(None, high)).axes[0][-1] == high


def test_a_grid_takes_a_unit_that_holds_it():
    assert density(ANCIENT, DAY).axes[0].dtype == "M8[us]"
    assert density(DAYS.astype("m8[ns]"), 1e-9).axes[0].dtype == "m8[ps]"
    data = START + DAYS.astype("m8[ns]")
    assert set(np.diff(density(data, 2e-9).axes[0])) == {np.timedelta64(1, "ns")}
    with pytest.warns(UserWarning, match="no room for 50 nodes") as caught:
        density(data, 2e-9, size=50, limits=data[[0, -1]])
    assert caught[0].filename == __file__


def test_limits_may_name_their_axes_and_show_in_the_repr():
    data = MIXED.assign(wait=SPANS)
    limits = {"when": ("2024-03-01", date(2024, 3, 9)), "size": (0, 5), -1: (0, HOUR)}
    assert "[('2024-03-01', '2024-03-09'), (0.0, 5.0), ('0 s', '3600 s')]" in repr(
        density(data, [DAY, 1, DAY], size=3, limits=limits)
    )


@pytest.mark.parametrize(("data", "low"), [(DATES, "2024-03-01"), (SPANS, 0), (SPANS, 0 * HOUR)])
def test_a_bound_is_a_time(data, low):
    kde = KDE(data, DAY, bounds=(low, None))
    assert_allclose(kde.pdf(data), EXPECTED + oracle.pdf(-SECONDS, SECONDS, DAY), rtol=1e-6)
    grid = kde.grid()
    assert (grid.axes[0][0], grid.values[0]) == (data[0], pytest.approx(2 * EXPECTED[0]))


@pytest.mark.parametrize(("zone", "hour"), [(None, 0), ("Europe/Paris", 23)])
def test_a_day_turns_at_the_datas_own_midnight(zone, hour):
    data = pd.Series(DATES + 5 * DAYS * HOUR).dt.tz_localize(zone)
    kde = KDE(data, HOUR, period=timedelta(1))
    (nodes,) = kde.grid().axes
    assert nodes[0] == nodes[0].astype("M8[D]") + hour * HOUR
    assert nodes[-1] - nodes[0] == 24 * HOUR
    assert len(set(np.diff(nodes))) == 1
    plain = KDE(5 * 3600 * DAYS, 3600, period=DAY)
    assert_allclose(kde.pdf(data), plain.pdf(), rtol=2e-6)


def test_what_is_not_finite_is_restored_as_nat():
    found = schema_of(DATES).restore_axis(np.array([[-np.inf, np.nan], [np.inf, 0]]), 0)
    assert np.isnat(found).tolist() == [[True, True], [True, False]]


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (MIXED.assign(when=PARIS, wait=SPANS), object),
        (np.c_[DATES, ANCIENT], "M8[us]"),
        (SPANS[:, None], "m8[ns]"),
    ],
)
def test_restored_points_are_accepted_back(data, dtype):
    sample, kde = read_sample(data, None, None, False, own=False), KDE(data, DAY)
    restored = sample.rows.schema.restore(sample.cloud.points)
    assert restored.dtype == dtype
    assert_array_equal(kde.pdf(restored), kde.pdf())
    assert kde.pdf(sample.rows.schema.restore(sample.cloud.points[0])) == kde.pdf()[0]


def test_a_schema_keeps_its_clocks_in_parts_and_as_plain_values():
    schema = schema_of(MIXED.assign(when=PARIS))
    assert schema.of_axes([1], True).times is None
    assert schema.of_axes([1, 0], False).times == schema.times[::-1]
    assert Schema.from_state(schema.to_state()) == schema
    assert json.loads(json.dumps(schema.to_state()))["times"] == schema.to_state()["times"]


def test_lengths_are_durations_only_along_times():
    assert read_length(HOUR, "period", schema_of(MIXED), 0) == 3600
    assert read_lengths([HOUR, 2], "bandwidth", schema_of(DATES)).tolist() == [3600, 2]
    with pytest.raises(TypeError, match="axis 'size'"):
        read_lengths([HOUR], "bandwidth", schema_of(MIXED))
    with pytest.raises(ValueError, match="must be positive"):
        read_lengths(SPANS, "bandwidth", schema_of(DATES))
