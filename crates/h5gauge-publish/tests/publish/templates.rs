//! Articles and templates that ask too much, and ones that only ask a lot.

use crate::common::{ARTICLE, Folder, INDEX, PAGE};

const TEMPLATE: &str = "site/templates/index.html";
const TOO_MUCH: &str = "too much work or memory";

fn refused_in(files: &[&str], line: &str, cause: &str) {
    for file in files {
        let folder = Folder::unpublished();
        folder.write(file, format!("Lead.\n\n{line}\n"));
        assert!(folder.refuses(&[&format!("{file}:3: "), cause]).len() < 2000);
    }
}

fn refused(line: &str, cause: &str) {
    refused_in(&[ARTICLE, TEMPLATE], line, cause);
}

#[test]
fn a_huge_or_deep_expression_is_refused_on_its_line() {
    for step in ["+1", "|abs", ".a", "[0]", "()", " or 1", " if 1 else 1", " is odd"] {
        refused(&format!("{{{{ 1 {} }}}}", step.repeat(80_000)), "operators in one expression");
    }
    for step in ["not ", "-", "(", "["] {
        refused(&format!("{{{{ {}1 }}}}", step.repeat(80_000)), "operators in one expression");
    }
    refused(&format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(80_000)), "`elif`s");
    refused(&"{% if 1 %}".repeat(80_000), "recursion");
}

#[test]
fn a_value_that_nests_without_end_is_refused() {
    let start = "{% set n = namespace(a=1) %}";
    let in_a_loop = "{% for _ in range(99999) %}{% set n.a = [[n.a]] %}{% endfor %}";
    for nesting in [in_a_loop, "{% set n.a = n %}", &"{% set n = [[n]] %}".repeat(50_000)] {
        refused(&format!("{start}{nesting}{{{{ n }}}}"), "nests a value");
    }
    refused("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion");
}

#[test]
fn a_runaway_loop_or_a_huge_text_or_list_is_refused() {
    let for_ever = |body: &str| {
        format!("{0}{0}{body}{{% endfor %}}{{% endfor %}}", "{% for i in range(99999) %}")
    };
    for line in [
        &for_ever(""),
        &for_ever("{{ i }} words"),
        "{{ '<' * 30000000 }}",
        "{{ [0] * 99999999 }}",
        &format!("{{% set a = 'x' %}}{}", "{% set a = a ~ a %}".repeat(60)),
        &format!("{{% set a = 1 %}}{}{{{{ a }}}}", "{% set a = [a, a] %}".repeat(60)),
    ] {
        refused(line, TOO_MUCH);
    }
    for call in ["table('case')", "chart('reads')", "value('case', case=[0] * 99999999)"] {
        refused_in(&[ARTICLE], &for_ever(&format!("{{{{ {call} }}}}")), TOO_MUCH);
    }
    refused_in(&[ARTICLE], "{{ cite('x' * 9999999) }}", "too long");

    let folder = Folder::unpublished();
    folder
        .write(ARTICLE, format!("{{% for _ in range(9999) %}}{}{{% endfor %}}", "a ".repeat(200)));
    folder.refuses(&[ARTICLE, "over 2 MiB"]);
}

#[test]
fn long_sums_lists_and_loops_within_the_limits_are_computed() {
    let text = format!(
        "{{% set one = 1 %}}{{% set unused = absent %}}{{% set n = namespace(sum=0) %}}\
         {{% for i in range(1000) -%}} {{% set outer = loop -%}} {{%- set n.sum = n.sum + i -%}} {{% endfor %}}\
         ={{{{ n.sum == 499500 }}}}={{{{ one{} == 1901 }}}}={{{{ [{}] | length == 9000 }}}}=",
        " + one".repeat(1900),
        "1, ".repeat(9000),
    );
    let folder = Folder::unpublished();
    [ARTICLE, TEMPLATE].iter().for_each(|file| folder.write(file, &text));
    folder.publish().unwrap();
    assert_eq!(folder.read(INDEX), "=True=True=True=");
    assert!(folder.read(PAGE).contains(">=True=True=True=<"));
}

#[test]
fn a_mistake_after_an_assignment_is_shown_where_it_was_typed() {
    let line = "{% set a = 1 %}{% set b = 2 %}{{ cite('nobody') }}";
    let carets = format!("| {}^^^^", " ".repeat(line.find("cite").unwrap()));
    refused_in(&[ARTICLE], line, &carets);
}
