//! Counts from a part of a pattern, held against those from all of it.

use h5gauge_model::advice::find_traps;
use h5gauge_model::{
    CacheOverrides, Dataset, Evidence, Geometry, Part, Pattern, PatternText, Reader, Stored,
    Workload, explain,
};

fn gzip(shape: &[u64], chunk: &[u64]) -> Dataset {
    Dataset::imagined(Geometry::new(shape, chunk, 4).unwrap(), true)
}

/// Returns whether the part left any read out.
#[track_caller]
fn check(dataset: &Dataset, line: &str, nbytes: u64) -> bool {
    let whole =
        Pattern::new(&PatternText::from_line(line, None), dataset.geometry.shape()).unwrap();
    let config =
        Reader::Hdf5V114.config(1, CacheOverrides { nbytes: Some(nbytes), ..Default::default() });
    let part = Part::of(&whole, dataset, &config, 20_000).unwrap();
    let [exact, guess] =
        [&whole as &dyn Workload, &part].map(|it| explain(dataset, it, &config, false).unwrap());
    let figures = [&exact, &guess]
        .map(|it| [it.raw_reads, it.fewest_reads, it.decoded_bytes].map(Option::unwrap));
    for (exact, guess) in figures[0].into_iter().zip(figures[1]) {
        assert!(
            exact.abs_diff(guess) * 50 <= exact,
            "{line} in {:?}: {figures:?}",
            dataset.geometry
        );
    }
    let is_cut = part.selections() < whole.selections();
    assert_eq!(guess.evidence == Evidence::Extrapolated, is_cut);
    is_cut
}

#[test]
fn each_named_pattern_is_within_a_fiftieth() {
    let mut cut = 0;
    for chunk in [[1, 73, 144], [24, 10, 10], [365, 3, 3]] {
        for name in ["rows", "columns", "frames", "time-series", "tiles:16x16"] {
            for nbytes in [20_000, 1 << 20] {
                cut += u32::from(check(&gzip(&[365, 73, 144], &chunk), name, nbytes));
            }
        }
    }
    assert!(cut >= 20, "{cut}");
}

#[test]
fn so_are_shuffles_and_tiles_that_are_out_of_step_with_the_chunks() {
    assert!(check(&gzip(&[400_000, 8], &[640, 8]), "i for i=shuffle(0:400000,seed=1)", 1 << 20));
    assert!(check(&gzip(&[4, 2429, 300], &[1, 38, 1]), "tiles:32x32", 4000));
}

#[test]
fn chunks_that_were_never_written_cost_nothing_wherever_they_lie() {
    for written in [0..500, 1500..2000] {
        let stored = Stored::Known(written.map(|index| (index, 100)).collect());
        assert!(check(&Dataset { stored, ..gzip(&[2000, 100, 8], &[1, 100, 8]) }, "rows", 1));
    }
}

#[test]
fn a_trap_is_as_large_as_its_whole_pattern_makes_it() {
    let series = |dataset: &Dataset| {
        let traps = find_traps(dataset, &[Reader::LINKED], CacheOverrides::default()).unwrap();
        let trap = traps.into_iter().find(|trap| trap.pattern == "time-series").unwrap();
        (trap.raw_reads, trap.fewest_reads)
    };
    assert_eq!(series(&gzip(&[8760, 721, 1440], &[1, 721, 1440])), (8760 * 721 * 1440, 8760));
    assert_eq!(series(&gzip(&[2_000_000, 4, 4], &[1, 4, 4])), (16 * 2_000_000, 2_000_000));
}
