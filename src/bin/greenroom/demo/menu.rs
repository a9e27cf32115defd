//! A column of choices, for keys, a gamepad or the pointer.

use greenroom::glam::{Vec2, vec2};
use greenroom::{Anchor, Asset, Button, Canvas, Color, Play, Rect, SceneContext, Sound, TextStyle};

use super::words::translate;
use super::{GOLD, NIGHT, VIEW};

pub struct Menu {
    choices: &'static [&'static str],
    /// What the first choices are set to.
    values: Vec<String>,
    top: f32,
    blip: Asset<Sound>,
    chosen: usize,
    pointer: Option<Vec2>,
}

pub fn heading(canvas: &mut Canvas, text: &str, size: f32, y: f32, color: Color) {
    canvas.text(
        &translate(canvas, text),
        vec2(VIEW.x / 2.0, y),
        TextStyle::new(size).color(color).anchor(Anchor::Center),
    );
}

impl Menu {
    pub fn new(choices: &'static [&'static str], top: f32, blip: Asset<Sound>) -> Self {
        Self { choices, values: Vec::new(), top, blip, chosen: 0, pointer: None }
    }

    pub fn chosen(&self) -> &'static str {
        self.choices[self.chosen]
    }

    pub fn set_values(&mut self, values: Vec<String>) {
        self.values = values;
    }

    /// Gives the choice that was made in this step.
    pub fn update(&mut self, cx: &SceneContext) -> Option<&'static str> {
        let (input, count, before) = (cx.input(), self.choices.len(), self.chosen);
        let pointer = input.pointer_in(VIEW);
        let has_moved = self.pointer.replace(pointer).is_some_and(|earlier| earlier != pointer);
        let hovered = (0..count).find(|index| self.button(*index).contains(pointer));
        let clicked = hovered.filter(|_| input.pressed(Button::Left));
        let by_keys =
            before + count + usize::from(input.pressed("down")) - usize::from(input.pressed("up"));
        self.chosen = clicked.or(hovered.filter(|_| has_moved)).unwrap_or(by_keys % count);

        let is_made = clicked.is_some() || input.pressed("confirm");
        if is_made || self.chosen != before {
            cx.audio().play_with(
                &self.blip,
                Play::new().speed(if is_made { 1.5 } else { 1.0 }).unowned(),
            );
        }
        is_made.then_some(self.chosen())
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        for (index, choice) in self.choices.iter().enumerate() {
            let button = self.button(index);
            canvas.rect(button, NIGHT.alpha(0.95)).rounded(20.0);
            let color = if index == self.chosen { GOLD } else { Color::hex(0xb4c2d8) };
            if index == self.chosen {
                canvas.rect(button, GOLD).rounded(20.0).outline(1.5);
            }
            let choice = translate(canvas, choice);
            let value = self.values.get(index).map(|value| translate(canvas, value));
            canvas.text(
                &value.map_or(choice.clone(), |value| format!("{choice}: {value}")),
                button.center(),
                TextStyle::new(19.0).color(color).anchor(Anchor::Center),
            );
        }
    }

    fn button(&self, index: usize) -> Rect {
        Rect::around(vec2(VIEW.x / 2.0, self.top + index as f32 * 50.0), vec2(240.0, 40.0))
    }
}
