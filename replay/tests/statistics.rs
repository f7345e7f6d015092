//! The results of scikit-learn, SciPy and statsmodels on seeded synthetic inputs.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use itertools::{Itertools, izip};
use retrial_harness::finding::Confidence;
use retrial_replay::stats::{
    Bin, Clustered, Level, Scored, Scores, binomial_at_most, clopper_pearson, entry_window, holm,
    sign_flip,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Calls `check` with each vector's name, input and expected result.
fn each_vector(file: &str, mut check: impl FnMut(&str, &Value, &Value)) {
    let path = format!("{}/tests/vectors/{file}.jsonl.zst", env!("CARGO_MANIFEST_DIR"));
    let lines = zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap();
    assert!(!lines.is_empty());
    for vector in serde_json::Deserializer::from_slice(&lines).into_iter::<Value>() {
        let vector = vector.unwrap();
        check(vector["name"].as_str().unwrap(), &vector["input"], &vector["expected"]);
    }
}

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

#[track_caller]
fn assert_near(got: impl Into<Option<f64>>, want: &Value, tolerance: f64, name: &str) {
    match (got.into(), want.as_f64()) {
        (Some(got), Some(want)) => assert!((got - want).abs() <= tolerance, "{name}: {got} {want}"),
        (got, want) => assert_eq!(got, want, "{name}"),
    }
}

#[track_caller]
fn assert_p_value(got: f64, want: &Value, name: &str) {
    assert_near(got, want, 1e-7 * want.as_f64().unwrap(), name);
}

fn findings(input: &Value) -> Vec<Scored> {
    let cases: Option<Vec<u32>> = read(&input["case"]);
    let rows =
        izip!(0.., read::<Vec<Confidence>>(&input["confidence"]), read::<Vec<_>>(&input["label"]));
    let group = |index: u32| cases.as_ref().map_or(index, |cases| cases[index as usize]);
    rows.map(|(index, confidence, real)| Scored { group: group(index), confidence, real }).collect()
}

/// Pools `(success, trial)` for each finding by its case.
fn pooled(findings: &[Scored], count: impl Fn(&Scored) -> (u64, u64)) -> Clustered {
    let by_case = findings.iter().map(|f| (f.group, count(f))).into_grouping_map();
    by_case.reduce(|a, _, b| (a.0 + b.0, a.1 + b.1)).into_values().collect()
}

fn precision(findings: &[Scored], threshold: f64) -> Clustered {
    let published = |f: &Scored| f.confidence.get() >= threshold;
    pooled(findings, |f| (u64::from(published(f) && f.real), u64::from(published(f))))
}

#[test]
fn ranking_metrics() {
    each_vector("pr-curve", |name, input, want| {
        let scores = Scores::new(findings(input));
        assert_near(scores.average_precision(), &want["average_precision"], 1e-9, name);
        assert_near(scores.roc_auc(), &want["roc_auc"], 1e-9, name);
    });
}

#[test]
fn calibration_metrics() {
    each_vector("calibration", |name, input, want| {
        let scores = Scores::new(findings(input));
        assert_near(scores.brier(), &want["brier"], 1e-9, name);
        let corners = scores.isotonic();
        for (index, x) in read::<Vec<f64>>(&want["isotonic"]["x"]).into_iter().enumerate() {
            let fitted = corners.iter().find(|corner| corner.confidence >= x).unwrap().share_true;
            assert_near(fitted, &want["isotonic"]["y"][index], 1e-9, name);
        }
        if input["bins"] == 10 {
            let bins = scores.reliability(Level::default());
            let want = &want["uniform"];
            assert_near(Bin::expected_error(&bins), &want["ece"], 1e-9, name);
            assert_eq!(
                bins.iter().map(|bin| bin.count).collect_vec(),
                read::<Vec<u64>>(&want["count"])
            );
            for (index, bin) in bins.iter().enumerate() {
                assert_near(bin.above * 10.0, &want["bin"][index], 1e-9, name);
                assert_near(bin.mean_confidence, &want["mean_confidence"][index], 1e-9, name);
                assert_near(bin.share_true, &want["fraction_true"][index], 1e-9, name);
            }
        }
    });
}

#[test]
fn exact_intervals() {
    each_vector("intervals", |name, input, want| {
        let level = Level::new(read(&input["level"])).unwrap();
        let got = clopper_pearson(read(&input["successes"]), read(&input["n"]), level);
        let tolerance = if input["n"] == 1_000_000 { 1e-7 } else { 1e-9 };
        assert_near(got.map(|i| i.low), &want["clopper_pearson"][0], tolerance, name);
        assert_near(got.map(|i| i.high), &want["clopper_pearson"][1], tolerance, name);
    });
}

#[test]
fn paired_tests() {
    each_vector("paired", |name, input, want| {
        let differences = match input["test"].as_str().unwrap() {
            "holm" => {
                for (index, adjusted) in
                    holm(&read::<Vec<f64>>(&input["p"])).into_iter().enumerate()
                {
                    assert_near(adjusted, &want["adjusted"][index], 1e-12, name);
                    assert_eq!(adjusted <= read(&input["alpha"]), want["reject"][index], "{name}");
                }
                return;
            }
            "mcnemar" => {
                [vec![-1; read(&input["baseline_only"])], vec![1; read(&input["candidate_only"])]]
                    .concat()
            }
            _ => read::<Vec<f64>>(&input["differences"])
                .iter()
                .map(|d| (d * 1e3).round() as i64)
                .collect(),
        };
        let got = sign_flip(&differences);
        assert!(got.exact, "{name}");
        assert_p_value(got.less, &want["less"], name);
        assert_p_value(got.greater, &want["greater"], name);
        assert_p_value(got.two_sided, &want["two_sided"], name);
    });
}

#[test]
fn the_normal_approximation_agrees_where_it_takes_over() {
    let differences = |scale: i64| {
        (0..400).map(|i| scale * (i * 7 % 11 - 5 + i64::from(i % 4 == 0))).collect_vec()
    };
    let exact = sign_flip(&differences(1));
    let approximate = sign_flip(&differences(1000));
    assert!(exact.exact && !approximate.exact);
    assert!((exact.two_sided - approximate.two_sided).abs() < 0.005);
}

#[test]
fn the_fixed_sequence() {
    each_vector("risk-control", |name, input, want| {
        let target = read(&input["target"]);
        let level = Level::new(read(&input["level"])).unwrap();
        let findings = findings(input);
        let thresholds = read::<Vec<f64>>(&input["thresholds"]);
        let sums = thresholds.iter().map(|&t| precision(&findings, t)).collect_vec();
        for (index, sums) in sums.iter().enumerate() {
            let failures = sums.trials() - sums.successes();
            let independent = binomial_at_most(failures, sums.trials(), 1.0 - target);
            assert_p_value(independent, &want["p_values"][index], name);
            let want = &want["clustered"];
            assert_near(sums.effective_size(level), &want["effective_n"][index], 1e-9, name);
            assert_p_value(sums.estimate(level).p_value(target), &want["p_values"][index], name);
        }
        // The vectors start at one threshold, which the entry window replaces and must contain.
        let start = thresholds.iter().position(|&it| it == want["start"]).unwrap();
        let published = sums.iter().map(Clustered::trials).collect_vec();
        assert!(entry_window(&published).contains(&start), "{name}");
        let passed = sums[start..]
            .iter()
            .take_while(|s| s.estimate(level).p_value(target) <= level.alpha() / 2.0);
        let wanted: Vec<f64> = read(&want["clustered"]["fixed_sequence"]);
        assert_eq!(thresholds[start..start + passed.count()], wanted, "{name}");
    });
}

#[test]
fn a_perfect_record_is_never_worse_than_one_with_a_failure() {
    let level = Level::default();
    let record = |groups, failures| {
        let sums: Clustered = (0..groups).map(|it| (5 - u64::from(it < failures), 5)).collect();
        sums.estimate(level)
    };
    assert!(record(15, 1).certifies(0.8) && record(15, 0).certifies(0.8));
    assert!(record(15, 0).p_value(0.8) > 0.025);
    assert!(!record(13, 0).certifies(0.8));
}

#[test]
fn the_closed_form_is_no_narrower_than_the_bootstrap_and_meets_it_on_large_data() {
    each_vector("cluster-bootstrap", |name, input, want| {
        let findings = findings(input);
        let threshold = read::<f64>(&input["threshold"]);
        let published = |f: &Scored| u64::from(f.confidence.get() >= threshold);
        let tp = |f: &Scored| published(f) * u64::from(f.real);
        let metrics = [
            ("precision", precision(&findings, threshold)),
            ("recall", pooled(&findings, |f| (tp(f), u64::from(f.real)))),
            ("f1", pooled(&findings, |f| (2 * tp(f), published(f) + u64::from(f.real)))),
        ];
        for (metric, sums) in metrics {
            let want = &want[metric];
            assert_near(sums.rate(), &want["estimate"], 1e-9, name);
            let Some(got) = sums.interval(Level::new(read(&input["level"])).unwrap()) else {
                continue;
            };
            let [low, high]: [f64; 2] = read(&want["interval"]);
            let name = format!("{name} {metric} {got:?} {low} {high}");
            assert!(got.high - got.low >= high - low - 0.005, "{name}");
            if findings.len() >= 2000 {
                assert!((low - got.low).abs() < 0.005 && (high - got.high).abs() < 0.005, "{name}");
            }
        }
    });
}
