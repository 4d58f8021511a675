//! Lines over linear or logarithmic axes.

use h5gauge_model::text;

use super::{Drawing, Figure, across, series_class, short};

const PLOT_TOP: f64 = 30.0;
const PLOT_HEIGHT: f64 = 190.0;
/// More points than this are drawn without dots.
const DOTTED: usize = 40;
/// Seven labels of this length fit across a phone, and the last may be centred on the chart's edge.
const SHORT_TICK: usize = 5;

#[derive(Clone, Default)]
pub struct Axis {
    pub label: String,
    pub log: bool,
    pub bytes: bool,
}

pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// Places values from 0 to 1.
struct Scale<'a> {
    axis: &'a Axis,
    ticks: Vec<f64>,
    ends: (f64, f64),
}

impl<'a> Scale<'a> {
    /// With `padded`, the axis starts at 0 or a power and ends on a tick.
    fn new(axis: &'a Axis, values: impl Iterator<Item = f64>, padded: bool) -> Self {
        let (low, high) = values
            .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = if low > high { (1.0, 1.0) } else { (low, high) };
        let base: f64 = if axis.bytes { 2.0 } else { 10.0 };
        let power_below = |value: f64| {
            (0..400)
                .map(|power| base.powi(power - 12))
                .take_while(|power| *power <= value)
                .last()
                .unwrap_or(value)
        };
        let mut ticks = Vec::new();
        if axis.log {
            ticks.extend(std::iter::successors(Some(power_below(low)), |tick| {
                (*tick < high).then_some(tick * base)
            }));
        } else {
            let low = if padded { low.min(0.0) } else { low };
            let rough = ((high - low) / 5.0).max(if high > 2.0 { 1.0 } else { 0.01 });
            let multiples = if axis.bytes { [1.0, 2.0, 2.0, 2.0] } else { [1.0, 2.0, 5.0, 10.0] };
            let step = multiples
                .map(|multiple| multiple * power_below(rough))
                .into_iter()
                .find(|step| *step >= rough)
                .unwrap_or(rough);
            ticks.extend(
                ((low / step).floor() as i64..=(high / step).ceil() as i64)
                    .map(|nth| nth as f64 * step),
            );
        }
        let ends = if padded { (ticks[0], ticks[ticks.len() - 1]) } else { (low, high) };
        ticks.retain(|tick| (ends.0..=ends.1).contains(tick));
        if ticks.len() < 2 {
            ticks = vec![ends.0, ends.1];
        }
        let most = if padded {
            6
        } else if axis.bytes {
            4
        } else {
            5
        };
        Self {
            axis,
            ticks: ticks.iter().copied().step_by(ticks.len().div_ceil(most)).collect(),
            ends,
        }
    }

    /// Moves the ticks onto the values, if those are few and evenly spaced and a tick falls between them.
    fn on_steps(mut self, values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let is_even = values.windows(3).all(|it| it[1] - it[0] == it[2] - it[1]);
        let is_missed = self.ticks.iter().any(|tick| !values.contains(tick));
        if !self.axis.log && is_even && is_missed && (2..=DOTTED).contains(&values.len()) {
            let is_short = values.iter().all(|value| self.name(*value).len() <= SHORT_TICK);
            let stride = values.len().div_ceil(if is_short { 7 } else { 4 });
            self.ticks = values.into_iter().step_by(stride).collect();
        }
        self
    }

    fn place(&self, value: f64) -> f64 {
        let [low, high, value] = [self.ends.0, self.ends.1, value]
            .map(|value| if self.axis.log { value.ln() } else { value });
        if high > low { (value - low) / (high - low) } else { 0.5 }
    }

    fn name(&self, value: f64) -> String {
        match value {
            _ if self.axis.bytes => text::bytes(value as u64),
            1e9.. => format!("{}G", text::rounded(value / 1e9)),
            1e6.. => format!("{}M", text::rounded(value / 1e6)),
            _ => text::rounded(value),
        }
    }
}

/// Points that a logarithmic axis cannot place are left out.
pub fn lines(title: &str, x: &Axis, y: &Axis, series: &[Series]) -> Figure {
    let placeable = |point: &&(f64, f64)| (!x.log || point.0 > 0.0) && (!y.log || point.1 > 0.0);
    let all = || series.iter().flat_map(|series| &series.points).filter(placeable);
    let (xs, ys) = (
        Scale::new(x, all().map(|point| point.0), false).on_steps(all().map(|point| point.0)),
        Scale::new(y, all().map(|point| point.1), true),
    );
    let down = |value: f64| PLOT_TOP + PLOT_HEIGHT * (1.0 - ys.place(value));
    let bottom = PLOT_TOP + PLOT_HEIGHT;

    let mut drawing = Drawing { class: "gutter", height: bottom + 44.0, marks: Vec::new() };
    let named =
        |axis: &Axis| format!("{}{}", axis.label, if axis.log { " (log scale)" } else { "" });
    drawing.text("axis", (0.0, 14.0), named(y));
    drawing.text("axis end", (1.0, bottom + 38.0), named(x));
    for tick in &ys.ticks {
        drawing.line("grid", (0.0, down(*tick)), (1.0, down(*tick)));
        drawing.text("axis end beside", (0.0, down(*tick) + 4.0), ys.name(*tick));
    }
    for tick in &xs.ticks {
        let at = xs.place(*tick);
        drawing.line("grid", (at, bottom), (at, bottom + 5.0));
        drawing.text(
            if at > 0.93 && xs.name(*tick).len() > SHORT_TICK { "axis end" } else { "axis middle" },
            (at, bottom + 19.0),
            xs.name(*tick),
        );
    }
    let mut description = Vec::new();
    for (nth, series) in series.iter().enumerate() {
        let mut points: Vec<_> = series.points.iter().filter(placeable).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (class, place) =
            (series_class(nth), |point: &(f64, f64)| (xs.place(point.0), down(point.1)));
        points.windows(2).for_each(|pair| {
            drawing.line(&format!("curve {class}"), place(pair[0]), place(pair[1]))
        });
        let words =
            |point: &(f64, f64)| format!("{} at {}", text::rounded(point.1), xs.name(point.0));
        for point in points.iter().filter(|_| points.len() <= DOTTED) {
            let (left, top) = place(point);
            drawing.add(
                "circle",
                &class,
                &[
                    ("cx", across(left)),
                    ("cy", short(top)),
                    ("r", if nth == 0 { "4" } else { "2.5" }.into()),
                ],
                format!("{}: {}", series.name, words(point)),
            );
        }
        description.extend(points.first().zip(points.last()).map(|(first, last)| {
            format!("{}: from {} to {}", series.name, words(first), words(last))
        }));
    }
    let legend = series
        .iter()
        .enumerate()
        .filter(|_| series.len() > 1)
        .map(|(nth, series)| (series_class(nth), series.name.clone()));
    Figure {
        title: title.into(),
        description: description.join("; "),
        note: None,
        legend: legend.collect(),
        drawings: vec![drawing],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_fall_on_the_steps_of_a_short_sweep() {
        let axis = Axis { bytes: true, ..Axis::default() };
        let steps = || (1..=7).map(|nth| f64::from(nth * 40));
        assert!(Scale::new(&axis, steps(), false).on_steps(steps()).ticks.into_iter().eq(steps()));
    }
}
