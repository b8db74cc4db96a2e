"""The format of `taggers.json`. Its kinds and field names never change."""

from lhc_anomaly.runtime.records import RecordType, Schema

FORMAT = 1
TAGGERS_SCHEMA: Schema = {
    "Tagger": RecordType(
        "lhc_anomaly.learn.pretrained.taggers.Tagger", "name trees separation mass_ratio"
    ),
    "Taggers": RecordType("lhc_anomaly.learn.pretrained.taggers.Taggers", "features edges taggers"),
}
