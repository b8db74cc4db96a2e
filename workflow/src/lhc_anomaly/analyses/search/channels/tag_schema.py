"""The format of `tag.json`. Its kinds and field names never change."""

from lhc_anomaly.learn.pretrained.schema import TAGGERS_SCHEMA
from lhc_anomaly.runtime.records import RecordType, Schema

FORMAT = 2  # adds ConditionalQuantiles, and the `curves` of EventScores
TAG_SCHEMA: Schema = {
    **TAGGERS_SCHEMA,
    "SavedTag": RecordType(
        "lhc_anomaly.analyses.search.channels.saved_tag.SavedTag",
        "name channel variable mass_gev width resolution features needs_vertices index family",
    ),
    "Family": RecordType(
        "lhc_anomaly.analyses.search.channels.selections.SelectionGroup",
        "channel names selection bins masses resolution weight shares gp_amplitude "
        "threshold_amplitude spurious_share function is_learned is_sparse",
    ),
    "JetRanking": RecordType(
        "lhc_anomaly.analyses.search.channels.jets.JetRanking",
        "class_edges rankings jumps decorrelation",
    ),
    "RankedJets": RecordType(
        "lhc_anomaly.analyses.search.channels.jets.RankedJets", "span ranking names"
    ),
    "Band": RecordType("lhc_anomaly.analyses.search.channels.one_jet.Band", "ranked band"),
    "ShapeCuts": RecordType(
        "lhc_anomaly.analyses.search.channels.one_jet.ShapeCuts", "ranked band directions both"
    ),
    "BandPairs": RecordType(
        "lhc_anomaly.analyses.search.channels.two_jets.BandPairs", "ranked band"
    ),
    "IndependentJets": RecordType(
        "lhc_anomaly.analyses.search.channels.pairs.IndependentJets", "ranked regression"
    ),
    "LearnedPair": RecordType(
        "lhc_anomaly.analyses.search.channels.pairs.LearnedPair", "jets candidate cuts resolution"
    ),
    "TaggedJet": RecordType(
        "lhc_anomaly.analyses.search.channels.pretrained.TaggedJet", "jets tags cuts"
    ),
    "TaggedJets": RecordType(
        "lhc_anomaly.analyses.search.channels.tagged_jets.TaggedJets", "span ranking names taggers"
    ),
    "EventScores": RecordType(
        "lhc_anomaly.analyses.search.channels.event_scores.EventScores",
        "span scores decorrelation curves",
    ),
    "FeatureCuts": RecordType(
        "lhc_anomaly.analyses.search.channels.features.FeatureCuts", "scores directions cuts"
    ),
    "ConditionalQuantiles": RecordType(
        "lhc_anomaly.learn.pairs.conditional_quantiles.ConditionalQuantiles",
        "column scale rounding smearing levels coefficients",
    ),
    "Decorrelation": RecordType(
        "lhc_anomaly.learn.pairs.decorrelation.Decorrelation", "means log_spreads"
    ),
    "RankingBetweenJumps": RecordType(
        "lhc_anomaly.learn.pairs.jumps.RankingBetweenJumps", "places cells"
    ),
    "PairOdds": RecordType(
        "lhc_anomaly.learn.pairs.mixture.PairOdds", "bands thetas level detailed"
    ),
    "PartnerRegression": RecordType(
        "lhc_anomaly.learn.pairs.partner_regression.PartnerRegression", "slopes"
    ),
    "NormalScores": RecordType("lhc_anomaly.learn.pairs.ranking.NormalScores", "knots scores"),
    "Ranking": RecordType("lhc_anomaly.learn.pairs.ranking.Ranking", "masses shapes"),
    "JetHypothesis": RecordType(
        "lhc_anomaly.learn.pretrained.hypotheses.JetHypothesis", "name tagger separation by_mass"
    ),
    "PairHypothesis": RecordType(
        "lhc_anomaly.learn.pretrained.hypotheses.PairHypothesis", "lighter heavier level"
    ),
    "Resolution": RecordType("lhc_anomaly.stats.shapes.Resolution", "widths"),
}
