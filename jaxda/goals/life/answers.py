"""The life left at each snapshot, from those of its unit's past that could be read."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from jaxda.condition import health
from jaxda.condition.listener import listen
from jaxda.data.answers import Recording, Row
from jaxda.evaluation import references
from jaxda.features import snapshots
from jaxda.features.frontends import in_fixed_size
from jaxda.features.windows import Histories, histories
from jaxda.goals.answers import Export, Trained, live_windows, odd_level, require_finite

BATCH = 64
IDLE = 1 / 3  # Of the quietest new unit's level.
# How far a history may lie outside training's: in age, and in the time between its snapshots.
OLDER, OTHER_PACE = 1.25, 3
NEW = 0.1  # Of a typical life. A model of trends must have followed a unit from this age.
WORN = 2  # A unit that has always been so many times louder than any new one is not new.
UNFAMILIAR = "Its spectrum is unlike any in training."
OBSTACLES = {
    "no_history": "The model follows a unit from new, and this one starts late or loud.",
    "out_of_range": (
        "The model knows ages up to {0:.0f} s, with {1:g} to {2:g} s between snapshots. Is `time` "
        "in seconds in service? For this history only observed degradation gives a time left."
    ),
    "unfamiliar": UNFAMILIAR,
}
LIFE = ["rul", "rul_low", "rul_high", "rul_seconds", "rul_seconds_low", "rul_seconds_high"]


class Forecaster:
    needs: tuple[str, ...] = ("unit", "time")
    columns: tuple[str, ...] = ("unit", "time", *LIFE)
    has_windows = False

    def __init__(self, trained: Trained) -> None:
        self._card, self._states, self._network = trained.card, trained.states, trained.network
        self._witness = trained.config.model.witness
        self._octaves = replace(trained.card.front_end, kind="octaves", scaling="none")
        self.identity = trained.identity
        self._history, self._compiled = trained.config.data.history, jax.jit(trained.network)

    def of_recording(self, recording: Recording) -> Row:
        card, front_end = self._card, self._card.front_end
        recording, listener = listen(recording) if card.clock else (recording, None)
        frame, octaves, count = np.float32(0), np.float32(0), 0
        for windows, live in live_windows(card, recording):
            frame, count = frame + front_end.of_batch(windows)[live].sum(0), count + live.sum()
            octaves += self._octaves.of_batch(windows)[live].sum(0) if card.band_range else 0
        require_finite(frame)
        answer: Row = {
            "frame": np.ravel(frame / np.float32(count)).tolist(),
            "detail": odd_level(card, recording),
        }
        if not (listener and card.band_range):
            return answer
        level = recording.gauge.quality().level.min() * recording.row["_in_g"]
        if card.band_range.novelty(np.array([octaves / count]))[0] > 1 or level < min(
            IDLE * card.when_new[0], card.quietest
        ):
            answer |= {"frame": None, "detail": answer["detail"] or UNFAMILIAR}
        heard = listener.finish()
        verdict = heard.verdict.answer() if heard.verdict else {}
        return heard.columns | verdict | answer | {"_worn": bool(level > WORN * card.when_new[1])}

    def of_table(self, found: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """The model answers for a history like those of training, and the degradation for any."""
        found = health.monitor(found.reindex(columns=found.columns.union(["frame"], False)), table)
        observed = found[health.SECONDS].to_numpy(float)
        found = found.drop(columns=health.SECONDS)
        rows = found[found["status"] == "ok"].sort_values(["unit", "_seconds"])
        obstacles = self._obstacles(rows).reindex(found.index).fillna("")
        readable = rows.dropna(subset="frame")
        left = self._shares(readable) if len(readable) else np.zeros(0)
        left = (
            pd.Series(left, readable.index).reindex(found.index).where(obstacles == "").to_numpy()
        )
        ages = found[["_seconds"]].to_numpy(float)
        if self._witness:
            left = np.minimum(left, health.share_left(observed, ages[:, 0]))
        shares = np.stack([left, *references.bounds(self._card.interval, left)], 1)
        # A share r at age t leaves t r / (1 - r), which says nothing of a unit that seems new.
        with np.errstate(divide="ignore", invalid="ignore"):
            seconds = np.where((ages > 0) & (shares < 1), ages * shares / (1 - shares), np.nan)
        seconds = np.where(np.isnan(left)[:, None], observed, seconds.round(1))
        found[LIFE] = np.hstack([shares.round(6), seconds])
        for status, detail in OBSTACLES.items():
            own = obstacles == status
            found.loc[own & np.isnan(observed[:, 0]), "status"] = status
            found.loc[own & (found["detail"] == ""), "detail"] = detail.format(
                *self._card.clock or [0] * 3
            )
        return found

    def _obstacles(self, rows: pd.DataFrame) -> pd.Series:
        """For each row, a key of `OBSTACLES` or nothing. It depends on the unit's past alone."""
        found, times = pd.Series("", rows.index), rows["_seconds"].groupby(rows["unit"])
        if self._card.clock and len(rows):
            oldest, least, most = self._card.clock
            gaps = times.transform(lambda own: own.diff().expanding().median())
            strange = (gaps < least / OTHER_PACE) | (gaps > most * OTHER_PACE)
            late = times.transform("first") > max(NEW * self._card.typical_life, OTHER_PACE * most)
            late |= (
                rows["_worn"].astype(int).groupby(rows["unit"]).cummin() > 0
            )  # Until one is quiet.
            found[late & bool(self._card.typical_life)] = "no_history"
            found[strange | (rows["_seconds"] > OLDER * oldest)] = "out_of_range"
            found[rows["frame"].isna()] = "unfamiliar"
        return found

    def export(self) -> Export:
        front_end = self._card.front_end

        def _export_life(windows: Array, seconds: Array) -> dict[str, Array]:
            frames = jax.lax.map(lambda window: front_end(window[None]).ravel(), windows)
            frames = snapshots.of_life(frames, seconds, self._card.typical_life)
            last = jnp.arange(frames.shape[0])
            past = Histories(front_end.standardise(frames), 0 * last, last, self._history)
            one = lambda row: self._network(self._states, past.take(row[None]))[0]  # noqa: E731
            return {"rul": jax.lax.map(one, last)}

        return Export(_export_life, (), "seconds in service")

    def _shares(self, rows: pd.DataFrame) -> np.ndarray:
        card, rows = self._card, rows.assign(time=rows["_seconds"])
        frames = snapshots.of_lives(np.array(list(rows["frame"]), "f"), rows, card.typical_life)
        frames = jax.device_put(card.front_end.standardise(frames))
        windows = histories(frames, rows["unit"], self._history)

        def of_rows(numbers: np.ndarray) -> Array:
            return self._compiled(self._states, windows.take(numbers))

        parts = np.array_split(np.arange(len(rows)), -(-len(rows) // BATCH))
        return np.concatenate([in_fixed_size(of_rows, BATCH, part) for part in parts]).astype(float)
