//! The canvas that `onDraw` gets.
//!
//! Lua's objects can't borrow, so this one queues its calls. They reach the real canvas when the hook
//! returns, or when the script asks the canvas something.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use mlua::{AnyUserData, Error, Function, Lua, Result, UserData, UserDataRegistry};

use super::{draw_2d, draw_3d};
use crate::lua::binding::Members;

/// It keeps an endless loop from filling the memory before it is stopped.
const MOST_DRAWN: usize = 1_000_000;

pub struct Canvas(Weak<Queue>);

type Command = Box<dyn FnOnce(&mut crate::Canvas)>;

#[derive(Default)]
struct Queue {
    commands: RefCell<Vec<Command>>,
    drawn: Cell<usize>,
    /// Runs the commands so far. It is a function of Lua's, since only mlua can lend it the real canvas.
    flush: OnceCell<Function>,
}

/// Calls `draw` with an object that stands for `canvas` until it returns.
pub fn with_canvas(
    lua: &Lua,
    canvas: &mut crate::Canvas,
    draw: impl FnOnce(AnyUserData) -> Result<()>,
) -> Result<()> {
    let queue = Rc::new(Queue::default());
    lua.scope(|scope| {
        let flush = scope.create_function_mut(|_, ()| {
            queue.run(canvas);
            Ok(())
        })?;
        queue.flush.get_or_init(|| flush);
        draw(lua.create_userdata(Canvas(Rc::downgrade(&queue)))?)
    })?;
    queue.run(canvas);
    Ok(())
}

impl Queue {
    fn run(&self, canvas: &mut crate::Canvas) {
        self.commands.take().into_iter().for_each(|command| command(canvas));
    }
}

impl Canvas {
    pub fn draw(&self, command: impl FnOnce(&mut crate::Canvas) + 'static) -> Result<()> {
        self.count(1)?.commands.borrow_mut().push(Box::new(command));
        Ok(())
    }

    /// Call this before drawing or measuring `text`.
    pub fn count_letters(&self, text: &[u8]) -> Result<()> {
        self.count(text.len()).map(drop)
    }

    pub fn ask<R: Default + 'static>(
        &self,
        question: impl FnOnce(&mut crate::Canvas) -> R + 'static,
    ) -> Result<R> {
        let answer = Rc::new(Cell::default());
        let slot = answer.clone();
        self.draw(move |canvas| slot.set(question(canvas)))?;
        self.count(0)?.flush.get().map_or(Ok(()), |flush| flush.call(()))?;
        Ok(answer.take())
    }

    fn count(&self, more: usize) -> Result<Rc<Queue>> {
        let ended =
            || Error::runtime("a canvas can only be used in the `onDraw` that was given it");
        let queue = self.0.upgrade().ok_or_else(ended)?;
        queue.drawn.update(|drawn| drawn.saturating_add(more));
        if queue.drawn.get() > MOST_DRAWN {
            let what = "shapes, sprites and letters in one frame; is this an endless loop?";
            return Err(Error::runtime(format!("stopped after {MOST_DRAWN} {what}")));
        }
        Ok(queue)
    }
}

impl UserData for Canvas {
    fn register(registry: &mut UserDataRegistry<Self>) {
        Members::register(registry, |members| {
            members.field("width", |_, canvas| canvas.ask(|canvas| canvas.size().x));
            members.field("height", |_, canvas| canvas.ask(|canvas| canvas.size().y));
            members.field("blend", |_, canvas| canvas.ask(|canvas| canvas.blend()));
            draw_2d::add_methods(members);
            draw_3d::add_methods(members);
        });
    }
}
