//! The model against the linked library, request for request.
//!
//! `H5GAUGE_CASES=20000 cargo test differential` runs the full set.

use anyhow::Result;
use h5gauge_core::reads::Target;
use h5gauge_model::text::joined;
use h5gauge_model::{
    CacheOverrides, Flow, Pattern, PatternText, Reader, Reopen, Request, Selection, Span, Step,
    Workload, predict,
};

use crate::common::{Dice, array, generated};

fn random_pattern(dice: &mut Dice, shape: &[u64]) -> Pattern {
    let mut text = PatternText {
        reopen: dice.pick(&[
            None,
            None,
            None,
            None,
            None,
            None,
            Some(Reopen::Dataset),
            Some(Reopen::File),
        ]),
        ..Default::default()
    };
    let mut indices = Vec::new();
    for (axis, length) in shape.iter().enumerate() {
        let (width, step) = (1 + dice.below(*length), dice.pick(&[1, 1, 2, 3, -2]));
        let slice = format!("i{axis}:i{axis}+{width}:{}", i32::abs(step));
        indices.push(dice.pick(&[format!("i{axis}"), slice, format!("::{step}")]));
        let turns = 1 + dice.below([30, 7, 4, 3][shape.len() - 1]);
        let values = joined((0..turns).map(|_| dice.below(*length)), ",");
        text.loops.insert(dice.below(axis as u64 + 1) as usize, format!("i{axis}={values}"));
    }
    text.select = indices.join(",");
    Pattern::new(&text, shape).unwrap()
}

fn random_cache(dice: &mut Dice, chunk_bytes: u64) -> CacheOverrides {
    let between = dice.below(1000) as f64 / 1000.0;
    CacheOverrides {
        nslots: Some(dice.pick(&[0, 1, 2, 3, 5, 7, 16, 521, 521, 521, 521])),
        nbytes: Some(chunk_bytes * dice.pick(&[0, 1, 2, 3, 4, 6, 9, 20]) + dice.below(chunk_bytes)),
        w0: Some(dice.pick(&[0.0, 1.0, 0.75, between])),
    }
}

/// Returns the number of requests.
fn assert_model_agrees(
    target: &Target,
    workload: &dyn Workload,
    cache: CacheOverrides,
    case: &str,
) -> usize {
    let config = Reader::LINKED.config(1, cache);
    let (mut predicted, mut measured) = (Vec::new(), Vec::new());
    let prediction = predict(&target.model, workload, &config, Some(&mut predicted)).unwrap();
    let mut note = |observed: &h5gauge_core::reads::Observed<'_>| {
        let requests = observed.raw.iter().map(|it| {
            it.within.map(|(chunk, offset)| Request { chunk, offset, bytes: it.extent.bytes })
        });
        measured.extend(requests.map(Option::unwrap));
        Ok(())
    };
    let counts = target.measure(workload, &config.cache, &mut note).unwrap().counts;
    assert_eq!(prediction.unchecked, None, "{case}");
    assert_eq!(predicted, measured, "{case}, {cache:?}");
    assert_eq!(prediction.counts, counts, "{case}, {cache:?}");
    measured.len()
}

#[test]
fn random_cases_agree_request_for_request() {
    let cases = std::env::var("H5GAUGE_CASES").map_or(2000, |cases| cases.parse().unwrap());
    let mut requests = 0;
    for seed in 0..cases {
        let mut dice = Dice::new(seed);
        let array = dice.array();
        let target = Target::open(&generated(&array), "data".as_ref()).unwrap();
        let (pattern, cache) = (
            random_pattern(&mut dice, &array.shape),
            random_cache(&mut dice, target.model.geometry.chunk_bytes()),
        );
        requests += assert_model_agrees(
            &target,
            &pattern,
            cache,
            &format!("seed {seed}: {array:?}, {}", pattern.text()),
        );
    }
    assert!(requests as u64 > 10 * cases, "the cases hardly read");
    println!("{cases} cases and {requests} requests agree");
}

#[test]
fn arrays_larger_than_the_sieve_buffer_agree() {
    for (seed, chunks) in
        (0..120).zip(["", "chunks = [7, 90, 300]", "chunks = [12, 100, 77]"].iter().cycle())
    {
        let mut dice = Dice::new(seed);
        let array = array(&format!("shape = [12, 100, 300]\ndtype = '<f4'\n{chunks}"));
        let pattern = random_pattern(&mut dice, &array.shape);
        let target = Target::open(&generated(&array), "data".as_ref()).unwrap();
        let cache = CacheOverrides { nbytes: Some(1000), ..Default::default() };
        assert!(
            assert_model_agrees(
                &target,
                &pattern,
                cache,
                &format!("seed {seed}: {chunks}, {}", pattern.text())
            ) > 0
        );
    }
}

struct Listed(Vec<Selection>);

impl Workload for Listed {
    fn selections(&self) -> u64 {
        self.0.len() as u64
    }

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> {
        self.0.iter().try_for_each(|selection| visit(Step::Read(selection)).map(drop))
    }

    fn sample(&self, _: u64) -> Result<Vec<Selection>> {
        Ok(self.0.clone())
    }
}

#[test]
fn points_unions_and_blocks_agree_on_filtered_chunks() {
    let target = Target::open(
        &generated(&array("shape = [24, 24]\nchunks = [3, 5]\ndtype = 'u1'\ngzip = 1")),
        "data".as_ref(),
    )
    .unwrap();
    for seed in 0..300 {
        let mut dice = Dice::new(seed);
        let mut selection = |kind| match kind % 3 {
            0 => Selection::Points(
                (0..=dice.below(20)).map(|_| vec![dice.below(8), dice.below(12)]).collect(),
            ),
            1 => Selection::Union(
                [0, 12]
                    .map(|top| {
                        vec![
                            Span::range(top + dice.below(6), 1 + dice.below(6)),
                            Span::range(dice.below(12), 1 + dice.below(12)),
                        ]
                    })
                    .into(),
            ),
            _ => Selection::Slab(
                [0, 1]
                    .map(|_| {
                        Span::new(
                            dice.below(4),
                            4 + dice.below(4),
                            1 + dice.below(3),
                            1 + dice.below(4),
                        )
                    })
                    .into(),
            ),
        };
        let workload = Listed((0..12).map(&mut selection).collect());
        assert_model_agrees(
            &target,
            &workload,
            random_cache(&mut dice, 15),
            &format!("seed {seed}"),
        );
    }
}
