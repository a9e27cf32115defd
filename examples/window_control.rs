//! The window from a scene. It prints what the game hears.
//!
//! F1 switches fullscreen, F2 changes the size, F3 vsync, F4 grabs the mouse, and F5 allows an input
//! method. What you type becomes the title, and then the window only closes at the second request.

use greenroom::glam::{Vec2, vec2};
use greenroom::loader::Memory;
use greenroom::{Canvas, Color, Context, CursorMode, Event, Game, Key, Rect, Scene, TextStyle};

const FIELD: Rect = Rect::new(20.0, 20.0, 400.0, 32.0);

#[derive(Default)]
struct Notepad {
    text: String,
    composing: String,
    is_unsaved: bool,
    allows_ime: bool,
    aim: Vec2,
}

impl Scene for Notepad {
    fn event(&mut self, cx: &mut Context<Self>, event: &Event) {
        println!("{event:?}");
        match event {
            Event::CloseRequested if self.is_unsaved => {
                cx.window().refuse_close();
                cx.window().set_title("Close it again to lose your text");
                self.is_unsaved = false;
            }
            Event::Composing(text) => self.composing.clone_from(text),
            Event::DeviceLost => println!("Saving {:?}", self.text),
            _ => {}
        }
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let (input, window) = (cx.input(), cx.window());
        if input.pressed(Key::F1) {
            window.set_fullscreen(!window.is_fullscreen());
        }
        if input.pressed(Key::F2) {
            window.set_size(640, 400);
        }
        if input.pressed(Key::F3) {
            window.set_vsync(!window.has_vsync());
        }
        let is_grabbed = window.cursor() == CursorMode::Grabbed;
        if input.pressed(Key::F4) {
            window.set_cursor(if is_grabbed { CursorMode::Free } else { CursorMode::Grabbed });
        } else if is_grabbed {
            self.aim += input.motion();
        }
        if input.pressed(Key::F5) {
            self.allows_ime = !self.allows_ime;
            window.set_ime(self.allows_ime.then_some(FIELD));
        }
        if !input.text().is_empty() {
            self.text += &input.text();
            self.is_unsaved = true;
            window.set_title(&self.text);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.rect(FIELD, Color::WHITE).outline(1.0);
        let shown = format!("{}{}", self.text, self.composing);
        canvas.text(&shown, FIELD.min + vec2(8.0, 6.0), TextStyle::new(18.0));
        canvas.circle(canvas.size() / 2.0 + self.aim, 6.0, Color::WHITE);
    }
}

fn main() -> Result<(), greenroom::Error> {
    let game =
        Game::new(Memory::new()).scene("notepad", |need| need.build(|_| Ok(Notepad::default())));
    game.run("notepad")?;
    println!("Goodbye");
    Ok(())
}
