//! The storage report. Expected values come from arithmetic and from the files' own bytes.

use h5gauge_core::{Origin, fixture, storage};
use h5gauge_study::reads::ChunkRecord;
use h5gauge_study::storage::{FindingKind, Report};
use hdf5::types::VarLenUnicode;

use crate::common::{Dice, array, generated};

fn scan(origin: &Origin) -> (Report, Vec<ChunkRecord>) {
    let mut chunks = Vec::new();
    let mut keep = |chunk| {
        chunks.push(chunk);
        Ok(())
    };
    let report = storage::scan(origin, "test.h5", None, Some(&mut keep)).unwrap();
    (report, chunks)
}

fn report(table: &str) -> Report {
    scan(&generated(&array(table))).0
}

fn findings(report: &Report) -> Vec<FindingKind> {
    report.findings.iter().map(|finding| finding.finding).collect()
}

/// In an unfiltered ramp, a chunk's first value says where the chunk belongs.
fn assert_chunks_are_where_they_say(image: Vec<u8>, shape: &[u64], count: usize) {
    let (_, chunks) = scan(&Origin::image(image.clone()));
    assert_eq!(chunks.len(), count, "{shape:?}");
    for chunk in chunks {
        let number =
            chunk.coordinate.iter().zip(shape).fold(0, |number, (at, length)| number * length + at);
        assert_eq!(
            image[chunk.offset as usize..][..4],
            (number as u32).to_le_bytes(),
            "{shape:?}: {chunk:?}"
        );
    }
}

#[test]
fn chunks_have_their_true_coordinates_whichever_axis_is_unlimited() {
    let known_to_be_wrong =
        array("shape = [4, 6]\nchunks = [2, 2]\ndtype = '<u4'\nunlimited = [1]");
    let random = (0..300).map(|seed| h5gauge_study::fixture::Array {
        dtype: "<u4".into(),
        gzip: None,
        unfiltered_edges: false,
        written: None,
        ..Dice::new(seed).array()
    });
    for array in [known_to_be_wrong].into_iter().chain(random) {
        let count = array.geometry().unwrap().chunk_count() as usize;
        assert_chunks_are_where_they_say(fixture::generate(&array).unwrap(), &array.shape, count);
    }
}

#[test]
fn so_do_those_of_datasets_that_have_grown_and_could_grow_more() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grown.h5");
    for limits in [
        [Some(9), None, Some(11)],
        [Some(9), Some(20), None],
        [None, Some(20), Some(11)],
        [Some(9), Some(20), Some(11)],
        [None, None, Some(11)],
    ] {
        let file =
            hdf5::File::with_options().with_fapl(|list| list.libver_v110()).create(&path).unwrap();
        let extents = limits.map(|limit| hdf5::Extent::new(2, limit));
        let dataset =
            file.new_dataset::<u32>().chunk((2, 2, 2)).shape(&extents[..]).create("data").unwrap();
        dataset.resize((4, 6, 5)).unwrap();
        dataset.write_raw(&Vec::from_iter(0..120_u32)).unwrap();
        drop((dataset, file));
        assert_chunks_are_where_they_say(std::fs::read(&path).unwrap(), &[4, 6, 5], 2 * 3 * 3);
    }
}

#[test]
fn every_byte_of_a_fresh_fixture_is_accounted_for() {
    for seed in 0..300 {
        let array = Dice::new(seed).array();
        let image = fixture::generate(&array).unwrap();
        assert_eq!(image, fixture::generate(&array).unwrap());
        let (report, _) = scan(&Origin::image(image.clone()));
        assert_eq!(
            (report.file_bytes, report.space.unreferenced),
            (image.len() as u64, 0),
            "{array:?}"
        );
    }
}

#[test]
fn unwritten_chunks_and_padding_do_not_pass_for_compression() {
    let sparse = report("shape = [100, 100]\nchunks = [10, 10]\ndtype = 'u1'\nwritten = '0,:20'");
    assert_eq!(
        (
            sparse.totals.compression_ratio,
            sparse.totals.filter_ratio,
            sparse.totals.unwritten_bytes
        ),
        (Some(50.0), None, 9800)
    );

    let padded = report("shape = [101, 101]\nchunks = [100, 100]\ndtype = 'u1'");
    assert_eq!(
        (findings(&padded), padded.findings[0].bytes),
        (vec![FindingKind::Padding], 40_000 - 101 * 101)
    );

    let empty = report("shape = [100]\ndtype = 'u1'\nwritten = '0:0'");
    assert_eq!(
        (
            empty.datasets[0].unallocated,
            empty.totals.compression_ratio,
            empty.totals.overhead_ratio
        ),
        (true, None, None)
    );
}

#[test]
fn each_kind_of_waste_is_found_and_a_sound_file_has_none() {
    for (table, expected) in [
        ("shape = [5000]\nchunks = [1]\ndtype = 'u1'", vec![FindingKind::TinyChunks]),
        (
            "shape = [5000]\nchunks = [5000]\ndtype = 'u4'\nvalues = 'random'\ngzip = 6",
            vec![FindingKind::UselessFilter],
        ),
        ("shape = [500]\nchunks = [500]\ndtype = 'str'\ngzip = 6", vec![FindingKind::HeapData]),
        ("shape = [5000]\ndtype = 'u4'\ndeleted_copy = true", vec![FindingKind::DeadSpace]),
        (
            "shape = [5000]\nchunks = [2500]\ndtype = 'u4'\ngzip = 6\nshuffle = true\nfletcher32 = true",
            vec![],
        ),
    ] {
        assert_eq!(findings(&report(table)), expected, "{table}");
    }
}

#[test]
fn live_strings_are_heap_and_are_charged_to_their_dataset() {
    let strings = array("shape = [40, 25]\ndtype = 'str'");
    let in_heap: u64 =
        strings.strings().iter().map(|text| 16 + (text.len() as u64).next_multiple_of(8)).sum();
    let (report, _) = scan(&generated(&strings));
    assert_eq!((report.datasets[0].stored_bytes, report.datasets[0].heap_bytes), (16_000, in_heap));
    assert!(
        report.space.global_heap >= in_heap && report.space.unreferenced == 0,
        "{:?}",
        report.space
    );
}

#[test]
fn a_user_block_shared_objects_cycles_and_other_files_are_each_counted_once_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("links.h5");
    let file =
        hdf5::File::with_options().with_fcpl(|list| list.userblock(1024)).create(&path).unwrap();
    let group = file.create_group("b").unwrap();
    group.new_dataset_builder().with_data(&[1_u8; 100]).create("data").unwrap();
    group.link_hard("/", "root").unwrap();
    file.link_hard("b/data", "a").unwrap();
    file.link_external("absent.h5", "/x", "elsewhere").unwrap();
    file.new_dataset::<u8>().external("raw.bin", 0, 5000).shape(5000).create("external").unwrap();
    file.new_dataset::<u8>().shape(7).create("unallocated").unwrap();
    file.new_attr::<VarLenUnicode>()
        .create("note")
        .unwrap()
        .write_scalar(&"in the heap".parse::<VarLenUnicode>().unwrap())
        .unwrap();
    drop((group, file));

    let (report, _) = scan(&Origin::Path(path.clone()));
    let stored: Vec<_> = report
        .datasets
        .iter()
        .map(|dataset| (dataset.path.as_str(), dataset.stored_bytes, dataset.external))
        .collect();
    assert_eq!(stored, [("/a", 100, false), ("/external", 5000, true), ("/unallocated", 0, false)]);
    assert_eq!(
        (report.totals.stored_bytes, report.space.raw_data, report.space.global_heap),
        (100, 100, 4096)
    );
    assert!(report.space.superblock > 1024 && report.file_bytes == path.metadata().unwrap().len());
}
