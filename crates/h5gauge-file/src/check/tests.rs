use super::*;
use crate::storage::{self, ByteMap, Space};
use crate::testing::{dataset, file, group};
use crate::{Description, Name};

fn examined(description: Description) -> Examined {
    let storage =
        storage::Report::new("a.h5".into(), Space::default(), vec![], ByteMap::new(0), vec![]);
    Examined {
        description,
        storage,
        rewrites: storage::Rewrites::new(Err(String::new())),
        leads: Default::default(),
        elsewhere: Vec::new(),
        unused_filters: Default::default(),
        listing: None,
        packing: None,
    }
}

fn with_boolean(mark: &str) -> Examined {
    let root = group("/", 1, &[("d", 2)]).with_text(mark, "x");
    examined(file([root, dataset("/d", 2).with_boolean("good", &[])]))
}

fn for_reader(reader: &str) -> Policy {
    Policy { readers: vec![reader.into()], ..Policy::default() }
}

#[test]
fn a_loss_is_an_error_only_for_a_reader_that_the_file_is_meant_for() {
    let severity = |mark, policy| Report::of(&with_boolean(mark), policy).severity();
    let (open, netcdf) = (Policy::default(), for_reader("netcdf-4.10"));
    assert_eq!(severity("encoding-type", &open), None);
    assert_eq!(severity("title", &open), Some(Severity::Warning));
    assert_eq!(severity("_NCProperties", &open), Some(Severity::Error));
    assert_eq!(severity("encoding-type", &netcdf), Some(Severity::Error));
}

#[test]
fn ignoring_a_finding_changes_no_verdict() {
    let policy = Policy { ignore: vec!["enum-type".into()], ..for_reader("netcdf-4.10") };
    let mut report = Report::of(&with_boolean("title"), &policy);
    report.settle(&policy);
    assert_eq!((report.severity(), report.readers["netcdf-4.10"]), (None, Verdict::Partial));
}

#[test]
fn a_second_name_for_a_group_is_no_circle() {
    let circles = |links: &[(&str, u64)]| {
        let root = group("/", 1, &[("a", 2), ("b", 2)]);
        let file = examined(file([root, group("/a", 2, links), dataset("/a/d", 3)]));
        Vec::from_iter(Report::of(&file, &Policy::default()).findings.iter().map(Finding::place))
    };
    assert_eq!(circles(&[("d", 3)]), []);
    assert_eq!(circles(&[("d", 3), ("up", 1)]), [Some("/a/up".into())]);
}

#[test]
fn what_lies_in_another_file_is_unknown_and_said_to_be() {
    let mut file = examined(file([group("/", 1, &[])]));
    file.elsewhere.push((Name::from("/v"), Elsewhere::UnfollowedSources));
    let report = Report::of(&file, &for_reader("h5py"));
    assert_eq!((report.severity(), report.readers["h5py"]), (None, Verdict::Unknown));
    assert!(report.skipped[0].starts_with("Not judged for h5py at /v: a source"), "{report:?}");
}

#[test]
fn a_summary_does_not_depend_on_the_order_of_its_reports() {
    let reports = (0..50).map(|nth| Report {
        file: format!("{nth}.h5"),
        ..Report::of(&with_boolean(["title", "_NCProperties"][nth % 2]), &Policy::default())
    });
    let reports: Vec<_> = reports.collect();
    let (mut forward, mut backward) = (Summary::default(), Summary::default());
    reports.iter().for_each(|report| forward.add(report));
    reports.iter().rev().for_each(|report| backward.add(report));
    let worst = |it: &Summary| Vec::from_iter(it.worst.iter().map(|it| it.file.clone()));
    assert_eq!(worst(&forward), worst(&backward));
    assert_eq!(worst(&forward)[..2], ["1.h5", "11.h5"]);
    assert_eq!((forward.with_errors, forward.with_only_warnings), (25, 25));
}

#[test]
fn a_pattern_matters_under_each_of_its_names() {
    let policy = Policy { patterns: Some(vec!["time-series".into()]), ..Policy::default() };
    assert!(policy.minds("columns", 2) && policy.minds("time-series", 3));
    assert!(!policy.minds("columns", 3) && !policy.minds("rows", 2));
}
