//! Advice, held against exhaustive search and against published figures.

use h5gauge_model::advice::{
    Action, ShapeQuestion, advise_cache, block_loop, find_traps, rank_shapes,
};
use h5gauge_model::{
    CacheOverrides, CacheSettings, CauseKind, Config, Dataset, Geometry, Pattern, PatternText,
    Reader, explain, predict,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn gzip(shape: &[u64], chunk: &[u64]) -> Dataset {
    Dataset::imagined(Geometry::new(shape, chunk, 4).unwrap(), true)
}

fn pattern(line: &str, dataset: &Dataset) -> Pattern {
    Pattern::new(&PatternText::from_line(line, None), dataset.geometry.shape()).unwrap()
}

fn defaults(reader: Reader) -> Config {
    reader.config(1, CacheOverrides::default())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn exhaustive_search_finds_nothing_better(
        chunk in [1..5_u64, 1..5_u64],
        rows in prop::collection::vec(0..12_u64, 1..30),
        width in 1..13_u64,
        filtered: bool,
        budget in 0..600_u64,
        nbytes in 0..600_u64,
        w0 in prop::sample::select(vec![0.0, 0.5, 0.75, 1.0]),
    ) {
        let dataset = Dataset { filtered, ..gzip(&[12, 12], &chunk) };
        let line = format!("i,i%5:i%5+{width} for i={}", h5gauge_model::text::joined(rows, ","));
        let pattern = pattern(&line, &dataset);
        let config = Reader::Hdf5V114.config(1, CacheOverrides { nslots: Some(7), nbytes: Some(nbytes), w0: Some(w0) });
        let current = explain(&dataset, &pattern, &config, false).unwrap();
        let advised = advise_cache(&dataset, &pattern, &config, &current, budget).unwrap().recommended;
        let reads = |cache| predict(&dataset, &pattern, &Config { cache, ..config }, None).unwrap().counts.raw_reads;

        prop_assert!(advised.cache.nbytes <= budget && advised.cache.w0 < 1.0);
        prop_assert_eq!(reads(advised.cache), advised.raw_reads);
        for nbytes in (0..=budget).step_by(4) {
            // No key of a 12x12 grid reaches 256, so these slots cannot collide.
            let other = reads(CacheSettings { nslots: 256, nbytes, w0: advised.cache.w0 });
            prop_assert!(other > advised.raw_reads || (other == advised.raw_reads && nbytes >= advised.cache.nbytes));
        }
    }
}

#[test]
fn the_hdf_groups_rows_need_one_chunk_of_cache_or_another_loop() {
    let dataset = gzip(&[60, 30, 9, 717], &[4, 30, 9, 717]);
    let (rows, config) = (pattern("rows", &dataset), defaults(Reader::Hdf5V114));
    let current = explain(&dataset, &rows, &config, false).unwrap();
    let advised = advise_cache(&dataset, &rows, &config, &current, 1 << 28).unwrap().recommended;
    assert_eq!((current.raw_reads, advised.raw_reads), (Some(16_200), 15));
    assert_eq!((advised.action, advised.cache.nbytes), (Action::SetCache, 4 * 30 * 9 * 717 * 4));

    let blocks = block_loop(&dataset, &rows, &config, 15).unwrap().unwrap();
    assert_eq!(
        (blocks.pattern.to_string().as_str(), blocks.raw_reads),
        ("i0:i0+4,:,:,: for i0=0:60:4", 15)
    );

    let traps = find_traps(&dataset, &Reader::ALL, CacheOverrides::default()).unwrap();
    let trap = traps.iter().find(|trap| trap.pattern == "rows").unwrap();
    assert_eq!(
        (&trap.readers[..], &trap.causes[..]),
        (&[Reader::Hdf5V114][..], &[CauseKind::OversizeChunk][..])
    );
}

#[test]
fn a_pattern_with_many_chunks_gets_a_table_far_smaller_than_its_grid() {
    let dataset = gzip(&[2000, 200], &[2, 1]);
    let (rows, config) = (
        pattern("rows", &dataset),
        Reader::Hdf5V114.config(1, CacheOverrides { nbytes: Some(8), ..Default::default() }),
    );
    let current = explain(&dataset, &rows, &config, false).unwrap();
    let advised = advise_cache(&dataset, &rows, &config, &current, 1 << 28).unwrap().recommended;
    assert_eq!((advised.raw_reads, advised.cache.nbytes), (200_000, 200 * 8));
    assert!(advised.cache.nslots < 2000, "{}", advised.cache);
}

#[test]
fn the_best_shape_matches_unidatas_balance_of_series_and_maps() {
    let dataset = gzip(&[98_128, 277, 349], &[1, 277, 349]);
    let (series, maps) = (pattern("time-series", &dataset), pattern("frames", &dataset));
    let question = ShapeQuestion {
        dataset: &dataset,
        patterns: vec![(&series, 1.0), (&maps, 1.0)],
        config: &defaults(Reader::LINKED),
        max_chunk_bytes: 8832,
    };
    let best = &rank_shapes(&question).unwrap().chunk_shapes[0];
    let [time, y, x] = best.chunk_shape[..] else { panic!("{best:?}") };
    let worse = 98_128_u64.div_ceil(time).max(277_u64.div_ceil(y) * 349_u64.div_ceil(x));
    assert!(time * y * x * 4 <= 8832 && worse <= 2134, "{best:?}");
}
