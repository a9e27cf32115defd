//! The canvas that `onDraw` gets.
//!
//! Lua's objects can't borrow, so this one queues its calls. They reach the real canvas in batches,
//! and whenever the script asks it something.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use mlua::{AnyUserData, Error, Function, Lua, Result, Table, UserData, UserDataRegistry, Value};

use super::{draw_2d, draw_3d};
use crate::Color;
use crate::lua::suggest::unknown;

/// It keeps an endless loop from filling the memory before it is stopped.
const MOST_DRAWN: usize = 1_000_000;

/// Each run of models between 2D drawing is a pass over the whole window, which can't be taken back.
const MOST_3D_PASSES: usize = 500;
/// Few enough to stay in the processor's cache.
const BATCH: usize = 256;
const FIELDS: [(&str, Getter); 3] = [
    ("width", |canvas| canvas.size().x),
    ("height", |canvas| canvas.size().y),
    ("blend", |canvas| canvas.blend()),
];

#[derive(Clone, Default)]
pub struct Canvas(Weak<Queue>);

type Getter = fn(&mut crate::Canvas) -> f32;
type Command = Box<dyn FnOnce(&mut crate::Canvas)>;

#[derive(Default)]
struct Queue {
    commands: RefCell<Vec<Command>>,
    drawn: Cell<usize>,
    is_in_3d: Cell<bool>,
    passes_3d: Cell<usize>,
    /// Runs the commands so far. It is a function of Lua's, since only mlua can lend it the real canvas.
    flush: OnceCell<Function>,
}

/// Gives the canvas its fields. With those registered as usual, mlua would find each method through a
/// function of Lua's, once for every sprite that is drawn.
pub fn install(lua: &Lua) -> Result<()> {
    let methods: Table = lua.create_userdata(Canvas::default())?.metatable()?.get("__index")?;
    let names = methods.pairs::<String, Value>().map(|pair| Ok(pair?.0));
    let mut names =
        names.chain(FIELDS.map(|(name, _)| Ok(name.into()))).collect::<Result<Vec<_>>>()?;
    names.sort();
    let field = move |lua: &Lua, (_, key): (Value, Value)| {
        let key = key.to_string()?;
        let Some(&(_, get)) = FIELDS.iter().find(|(name, _)| *name == key) else {
            return Err(unknown("field", &key, &Vec::from_iter(names.iter().map(String::as_str))));
        };
        let latest = lua.app_data_ref::<Canvas>().map(|canvas| canvas.clone());
        latest.unwrap_or_default().ask(get)
    };
    methods.set_metatable(Some(lua.create_table_from([("__index", lua.create_function(field)?)])?))
}

/// Calls `draw` with an object that stands for `canvas` until it returns.
pub fn with_canvas(
    lua: &Lua,
    canvas: &mut crate::Canvas,
    draw: impl FnOnce(AnyUserData) -> Result<()>,
) -> Result<()> {
    let queue = Rc::new(Queue::default());
    let result = lua.scope(|scope| {
        let flush = scope.create_function_mut(|_, ()| {
            queue.run(canvas);
            Ok(())
        })?;
        queue.flush.get_or_init(|| flush);
        let canvas = Canvas(Rc::downgrade(&queue));
        lua.set_app_data(canvas.clone());
        draw(lua.create_userdata(canvas)?)
    });
    if result.is_ok() {
        queue.run(canvas);
    } else {
        // This drops what an endless loop has drawn, which could keep the device busy for minutes.
        canvas.set_opacity(1.0);
        canvas.fill(Color::BLACK);
    }
    result
}

impl Queue {
    fn run(&self, canvas: &mut crate::Canvas) {
        self.commands.borrow_mut().drain(..).for_each(|command| command(canvas));
    }

    fn push(&self, command: Command) -> Result<()> {
        self.commands.borrow_mut().push(command);
        if self.commands.borrow().len() < BATCH { Ok(()) } else { self.flush() }
    }

    fn flush(&self) -> Result<()> {
        self.flush.get().map_or(Ok(()), |flush| flush.call(()))
    }
}

impl Canvas {
    pub fn draw(&self, command: impl FnOnce(&mut crate::Canvas) + 'static) -> Result<()> {
        let queue = self.count(1)?;
        queue.is_in_3d.set(false);
        queue.push(Box::new(command))
    }

    pub fn draw_3d(&self, command: impl FnOnce(&mut crate::Canvas) + 'static) -> Result<()> {
        let queue = self.count(1)?;
        queue.passes_3d.update(|passes| passes + usize::from(!queue.is_in_3d.replace(true)));
        if queue.passes_3d.get() > MOST_3D_PASSES {
            let what = "changes between 2D and 3D in one frame; draw the models one after another";
            return Err(Error::runtime(format!("stopped after {MOST_3D_PASSES} {what}")));
        }
        queue.push(Box::new(command))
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
        let queue = self.count(1)?;
        queue.push(Box::new(move |canvas| slot.set(question(canvas))))?;
        queue.flush()?;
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
        draw_2d::add_methods(registry);
        draw_3d::add_methods(registry);
    }
}
