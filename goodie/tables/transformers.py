"""A scikit-learn transformer for each kind of column: from its cells to sparse features.

A gap goes in as NaN, or as an empty text, and comes out as NaN.
"""

from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from goodie.tables.dates import DAY
from goodie.tables.sheet import folded


class Transformer(TransformerMixin, BaseEstimator):
    """Where gaps can be filled, `inverse_transform` gives the cells nearest to guessed features."""


class Flags(Transformer):
    def fit(self, x: np.ndarray, y: None = None) -> Self:
        return self

    def transform(self, x: np.ndarray) -> sp.csc_array:
        return sp.csc_array(x[:, None].astype(np.float32))

    def inverse_transform(self, z: np.ndarray) -> np.ndarray:
        return (z[:, 0] > 0.5).astype(float)


class Numbers(Transformer):
    """With mean 0 and deviation 1."""

    def fit(self, x: np.ndarray, y: None = None) -> Self:
        self.range_ = np.nanmin(x), np.nanmax(x)
        self.largest_ = np.abs(self.range_).max()  # so that squares can't overflow
        self.scaler_ = StandardScaler().fit(x[:, None] / self.largest_)
        return self

    def transform(self, x: np.ndarray) -> sp.csc_array:
        return sp.csc_array(self.scaler_.transform(x[:, None] / self.largest_).astype(np.float32))

    def inverse_transform(self, z: np.ndarray) -> np.ndarray:
        numbers = self.scaler_.inverse_transform(z[:, :1].astype(float))[:, 0] * self.largest_
        return numbers.clip(*self.range_)


class Dates(Numbers):
    """The days since 1970 as a number, and the month, the weekday and the hour where they vary."""

    def fit(self, x: np.ndarray, y: None = None) -> Self:
        self.cycles_ = [name for name, values in _cycles(x).items() if values.nunique() > 1]
        return super().fit(x)

    def transform(self, x: np.ndarray) -> sp.csc_array:
        cycles = sp.csc_array(_cycles(x)[self.cycles_].to_numpy(np.float32))
        return sp.hstack([super().transform(x), cycles], format="csc")


def _cycles(days: np.ndarray) -> pd.DataFrame:
    dates = pd.DatetimeIndex((days * DAY).round().astype("m8[s]") + np.datetime64(0, "s"))
    return pd.DataFrame(
        {"month": dates.month / 12, "weekday": dates.day_of_week / 6, "hour": dates.hour / 23}
    )


class Categories(Transformer):
    """A 0/1 column for each. The rarest past the `most` share one."""

    def __init__(self, most: int) -> None:
        self.most = most

    def fit(self, x: np.ndarray, y: None = None) -> Self:
        given = x[~np.isnan(x)]
        self.encoder_ = OneHotEncoder(
            max_categories=self.most + 1, handle_unknown="ignore", dtype=np.float32
        ).fit(given[:, None])
        by_count = pd.Series(given).value_counts().index.to_numpy()
        places = self.encoder_.transform(by_count[:, None]).indices
        self.commonest_ = by_count[np.unique(places, return_index=True)[1]]  # in each 0/1 column
        return self

    def transform(self, x: np.ndarray) -> sp.csc_array:
        return with_gaps(self.encoder_.transform(x[:, None]), np.isnan(x))

    def inverse_transform(self, z: np.ndarray) -> np.ndarray:
        return self.commonest_[z.argmax(axis=1)]


class Text(Transformer):
    """TF-IDF of the words, and of the runs of one to four characters. An empty text has no terms.

    Only terms that two texts share are kept, and of those the `most` commonest.
    """

    def __init__(self, most: int) -> None:
        self.most = most

    def fit(self, x: np.ndarray, y: None = None) -> Self:
        self.fit_transform(x)
        return self

    def fit_transform(self, x: np.ndarray, y: None = None) -> sp.csr_array:
        # Words repeat, so each is cut up once, and a product adds up its parts for every text.
        tokens = CountVectorizer(analyzer=lambda text: folded(text).split(), dtype=np.float32)
        counts, distinct = tokens.fit_transform(x), tokens.get_feature_names_out()
        self.terms_ = CountVectorizer(analyzer=terms, dtype=np.float32)
        counts = counts @ self.terms_.fit_transform(distinct)
        holders = np.bincount(counts.indices)
        self.kept_ = np.sort(np.argsort(-holders, stable=True)[: (holders > 1).sum()][: self.most])
        self.tfidf_ = TfidfTransformer(sublinear_tf=True).fit(counts)
        return self._weighted(counts)

    def transform(self, x: np.ndarray) -> sp.csr_array:
        return self._weighted(self.terms_.transform(map(folded, x)))

    def _weighted(self, counts: sp.csr_matrix) -> sp.csr_array:
        """A text with few shared terms stays short."""
        return sp.csr_array(self.tfidf_.transform(counts, copy=False)[:, self.kept_])


_WORDS = CountVectorizer(token_pattern=r"[^\W_]+", lowercase=False).build_analyzer()
_RUNS = CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), lowercase=False).build_analyzer()


def terms(text: str) -> list[str]:
    return [f"word {word}" for word in _WORDS(text)] + _RUNS(text)


def with_gaps(features: sp.sparray, is_gap: np.ndarray) -> sp.csc_array:
    """A gap is NaN in them all."""
    gaps = sp.csc_array(np.where(is_gap[:, None], np.float32(np.nan), np.float32(0)))
    return sp.csc_array(features) + gaps[:, np.zeros(features.shape[1], int)]
