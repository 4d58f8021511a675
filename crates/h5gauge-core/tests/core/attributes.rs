//! Attributes written, read back and judged.

use h5gauge_core::{Origin, attrs};
use h5gauge_study::attrs::{Encoding, Report, Verdict, probes};

fn encoding(lines: &str) -> Encoding {
    toml::from_str(&format!("id = 'test'\n{lines}")).unwrap()
}

fn report(encoding: &Encoding) -> Report {
    let (image, _) = attrs::generate(encoding, &encoding.plan().unwrap()).unwrap();
    Report::new("test.h5".into(), attrs::inventory(&Origin::image(image), 64).unwrap(), &[])
}

#[test]
fn a_list_of_numbers_is_a_simple_dataspace_and_reads_as_a_unit() {
    let report = report(&encoding("name = 'unitDimension'\nvalue = [-3.0, 0, 1, 1, 0, 0, 0]"));
    let it = &report.attributes[0];
    assert_eq!(
        (it.datatype.as_str(), it.dataspace.as_str()),
        ("H5T_IEEE_F64LE", "SIMPLE { ( 7 ) / ( 7 ) }")
    );
    assert_eq!(
        (it.unit.as_deref(), report.lost(), report.findings.len()),
        (Some("m^-3 s A"), 0, 0)
    );
}

#[test]
fn values_read_back_exactly_at_the_ends_of_each_type() {
    for (lines, expected) in [
        ("type = '>u8'\nvalue = ['18446744073709551615', 0]", "[18446744073709551615, 0]"),
        ("type = 'i1'\nvalue = [[-128], [127]]\non = 'file'", "[[-128], [127]]"),
        (
            "value = [5e-324, 1.7976931348623157e308, -0.0, -inf, nan]",
            "[5e-324, 1.7976931348623157e308, -0.0, -inf, NaN]",
        ),
        (
            "type = 'long-double'\nvalue = [5e-324, 0.1, -1.7976931348623157e308, inf]",
            "[5e-324, 0.1, -1.7976931348623157e308, inf]",
        ),
        (
            "type = '>f2'\nvalue = [65504.0, 5.9604644775390625e-8]",
            "[65504.0, 5.960464477539063e-8]",
        ),
        ("value = [[1, 2], [3, 4]]\nencoding = 'compound'\non = 'group'", "[{1, 2}, {3, 4}]"),
        ("value = [['Å', '']]\ntype = 'variable-string'\nencoding = 'vlen'", "[[\"Å\", \"\"]]"),
        ("value = [true, false]", "[TRUE, FALSE]"),
    ] {
        assert_eq!(
            report(&encoding(lines)).attributes[0].value.as_deref(),
            Some(expected),
            "{lines}"
        );
    }
}

#[test]
fn a_value_that_its_type_cannot_hold_is_refused() {
    for lines in [
        "type = 'u1'\nvalue = 256",
        "value = [[1], [1, 2]]",
        "value = [1, 'a']",
        "value = 1\nencoding = 'array'",
        "type = 'enum'\nvalue = 'a'",
    ] {
        assert!(encoding(lines).plan().is_err(), "{lines}");
    }
}

#[test]
fn every_probe_has_been_observed_by_every_reader() {
    for probe in probes() {
        let verdicts = &report(&probe).attributes[0].readers;
        assert!(
            verdicts.values().count() == 7 && verdicts.with(Verdict::Unknown).is_empty(),
            "{}: run `cargo xtask interop`",
            probe.id
        );
    }
}

#[test]
fn what_no_observation_covers_is_unknown() {
    let report =
        report(&encoding("value = ['a', 'b']\nencoding = 'compound'\nshared = 'committed'"));
    assert!(
        report.attributes[0].readers.values().all(|verdict| verdict == Verdict::Unknown)
            && report.findings.is_empty()
    );
}

#[test]
fn an_openpmd_record_is_held_to_the_standard() {
    let folder = tempfile::tempdir().unwrap();
    let findings = |powers: &[f64], with_factor: bool| {
        let path = folder.path().join("mesh.h5");
        let file = hdf5::File::create(&path).unwrap();
        for (name, text) in
            [("openPMD", "1.1.0"), ("basePath", "/data/%T/"), ("meshesPath", "meshes/")]
        {
            let text = hdf5::types::FixedAscii::<9>::from_ascii(text).unwrap();
            file.new_attr::<hdf5::types::FixedAscii<9>>()
                .create(name)
                .unwrap()
                .write_scalar(&text)
                .unwrap();
        }
        let mesh = file.new_dataset::<f64>().shape(4).create("data/100/meshes/rho").unwrap();
        mesh.new_attr_builder().with_data(powers).create("unitDimension").unwrap();
        if with_factor {
            mesh.new_attr::<f64>().create("unitSI").unwrap().write_scalar(&1.0).unwrap();
        }
        drop((mesh, file));
        let report =
            Report::new(String::new(), attrs::inventory(&Origin::Path(path), 64).unwrap(), &[]);
        report.findings.into_iter().map(|group| group.finding.finding).collect::<Vec<_>>()
    };
    assert_eq!(findings(&[0.0; 7], true), [""; 0]);
    assert_eq!(findings(&[0.0; 6], true), ["openpmd-unit-dimension"]);
    assert_eq!(findings(&[0.0; 7], false), ["openpmd-unit-si"]);
}
