//! The pattern language. Expected selections are what Python's `range(n)[index]` gives.

use h5gauge_model::{Flow, Pattern, PatternText, Step, Workload};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn selections(line: &str, shape: &[u64]) -> anyhow::Result<Vec<String>> {
    let mut seen = Vec::new();
    Pattern::new(&PatternText::from_line(line, None), shape)?.replay(&mut |step| {
        if let Step::Read(selection) = step {
            seen.push(selection.to_string());
        }
        Ok(if seen.len() < 1000 { Flow::Continue } else { Flow::Stop })
    })?;
    Ok(seen)
}

#[test]
fn indices_follow_numpy() {
    for (index, expected) in [
        ("-1", "9, 0:6, 0:4"),
        ("...,1", "0:10, 0:6, 1"),
        ("2,...,-2:", "2, 0:6, 2:4"),
        ("1:100:3, None, :-4", "1:8:3, 0:2, 0:4"),
        ("::-4", "1:10:4, 0:6, 0:4"),
        ("8:2:-3,", "5:9:3, 0:6, 0:4"),
        ("()", "0:10, 0:6, 0:4"),
        ("5:5", "0:0, 0:6, 0:4"),
        ("-7//2, -7%3, (1+2)*1", "6, 2, 3"),
    ] {
        assert_eq!(selections(index, &[10, 6, 4]).unwrap(), [expected], "{index}");
    }
}

#[test]
fn a_list_selects_each_of_its_indices_once_and_joins_neighbours() {
    for (index, expected) in [
        ("[1,5,7],:", "3 blocks"),
        ("[1,2,7,],0", "2 blocks"),
        ("[7,1,4],0", "1:8:3, 0"),
        ("0,[-1,5]", "0, 5"),
        ("[i,i+1] for i=3", "3:5, 0:6"),
    ] {
        assert_eq!(selections(index, &[10, 6]).unwrap(), [expected], "{index}");
    }
}

#[test]
fn loops_nest_outermost_first() {
    let seen = selections("i,j:j+2 for i=2:0:-1 for j=4,0", &[3, 5]).unwrap();
    assert_eq!(seen, ["2, 4", "2, 0:2", "1, 4", "1, 0:2"]);
}

#[test]
fn names_stand_for_the_usual_loops() {
    let first_two = |name| selections(name, &[2, 3, 4]).unwrap()[..2].join(" | ");
    assert_eq!(first_two("rows"), "0, 0, 0:4 | 0, 1, 0:4");
    assert_eq!(first_two("columns"), "0, 0:3, 0 | 0, 0:3, 1");
    assert_eq!(first_two("frames"), "0, 0:3, 0:4 | 1, 0:3, 0:4");
    assert_eq!(first_two("time-series"), "0:2, 0, 0 | 0:2, 0, 1");
    assert_eq!(first_two("tiles:2x3"), "0, 0:2, 0:3 | 0, 0:2, 3");
}

#[test]
fn pythons_spellings_mean_the_same() {
    for (typed, plain) in [
        ("i for i=range(6)", "i for i=0:6"),
        ("i for i in range(2, 6)", "i for i=2:6"),
        ("i for i in range(9, -1, -3)", "i for i=9:-1:-3"),
        ("i for i in shuffle(range(6), seed=1)", "i for i=shuffle(0:6,seed=1)"),
        ("rows for rows in 3,1", "i for i=3,1"),
        ("timeseries", "time-series"),
        ("Time_Series", "time-series"),
        ("Tiles:2x3", "tiles:2x3"),
    ] {
        assert_eq!(selections(typed, &[10, 6]).unwrap(), selections(plain, &[10, 6]).unwrap());
    }
}

#[test]
fn a_shuffle_is_a_permutation_that_its_seed_decides() {
    let order = |seed| selections(&format!("i for i=shuffle(0:100,seed={seed})"), &[100]).unwrap();
    let mut sorted: Vec<u64> = order(7).iter().map(|i| i.parse().unwrap()).collect();
    assert!(!sorted.is_sorted());
    sorted.sort_unstable();
    assert_eq!(sorted, Vec::from_iter(0..100));
    assert_eq!(order(7), order(7));
    assert_ne!(order(7), order(8));
}

#[test]
fn a_mistake_gets_a_caret_and_the_shape() {
    let error = selections("0,i+1 for i=0:6", &[10, 6]).unwrap_err().to_string();
    assert_eq!(
        error,
        "index 6 is outside an axis of length 6 (at i=5)\n  |\n1 | 0,i+1\n  |   ^^^\nThe dataset's shape is (10, 6)."
    );
    for (line, cause) in [
        ("0,0,0", "too many indices"),
        ("k", "`k` has no value"),
        ("[1,2],[3,4]", "use a loop"),
        ("[0,:]", "leave out the brackets: `0,:`"),
        ("[0,],[:]", "a number or a loop variable"),
        ("[1,10]", "index 10 is outside"),
        ("row", "rows, columns"),
        ("time-serie", "no pattern has this name"),
        ("j for i=0:2", "the loops give i"),
        ("i for i=0:n", "a loop's values are numbers"),
        ("i for i=range(0)", "range is empty"),
        ("4/2", "`//`"),
        ("::0", "step cannot be 0"),
        ("1//0", "divides by zero"),
        ("", "expected an index"),
        ("i for i=5:0", "range is empty"),
        ("i for i=0:2 for i=0:2", "two loops"),
        ("i for i=shuffle(0:5)", "a seed"),
        (&"(".repeat(100_000), "at most 100 terms"),
    ] {
        let error = selections(line, &[10, 6]).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains('^'), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_selections_or_an_error_with_the_shape(
        line in r"([-+*%:,()\[\]ié ]|//|\.\.\.|[0-9]|9223372036854775807| for i=| for é=shuffle\(|,seed=1\)){0,14}"
    ) {
        match selections(&line, &[10, 6]) {
            Ok(seen) => prop_assert!(!seen.is_empty()),
            Err(error) => prop_assert!(error.to_string().ends_with("(10, 6).")),
        }
    }
}
