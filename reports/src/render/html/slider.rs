//! A slider. The page holds what every position shows, and the script picks one.

use maud::{Markup, html};

use super::{
    Surroundings, svg,
    table::{Switch, table},
    text,
};
use crate::document::{Slider, SliderList};

pub(super) fn slider(slider: &Slider, around: Surroundings) -> Markup {
    let Slider { name, heading, stops, start, chart, lists } = slider;
    html! {
        div.slider {
            h3 { (text(heading)) }
            div.controls {
                @if let Some(chart) = chart { (svg::figure(chart, Some(slider))) }
                div {
                    label.scripted hidden {
                        span { (name) }
                        input type="range" name=(name) min="0" max=(stops.len().saturating_sub(1)) value=(start) autocomplete="off";
                    }
                    div aria-live="polite" {
                        @for (index, stop) in stops.iter().enumerate() {
                            p.stop data-stop=(index) hidden[index != *start] { strong { (text(&stop.value)) } " " (text(&stop.effect)) }
                        }
                    }
                }
            }
            @for own in lists { (list(own, *start, around)) }
        }
    }
}

fn list(list: &SliderList, start: usize, around: Surroundings) -> Markup {
    let switch = |shown_at: &[bool]| Switch {
        states: shown_at.iter().map(|&is_shown| if is_shown { '1' } else { '0' }).collect(),
        starts_on: shown_at[start],
    };
    let has_rows = |stop: usize| list.shown_at.iter().any(|row| row[stop]);
    let whole = switch(&Vec::from_iter((0..list.captions.len()).map(has_rows)));
    // The captions count the rows, so none may be left out here.
    let around = Surroundings { heading: list.name, bytes: usize::MAX, ..around };
    html! {
        div data-list=(list.name) {
            @for (index, caption) in list.captions.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
                p.caption data-stop=(index) hidden[index != start] { strong { (list.name) ":" } " " (text(caption)) }
            }
            div data-on=(whole.states) hidden[!whole.starts_on] {
                (table(&list.table, around, |row| Some(switch(&list.shown_at[row]))))
            }
        }
    }
}
