//! `Input`: keys, the pointer, gamepads and actions, by name.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use mlua::{Error, Result};

use crate::glam::vec2;
use crate::lua::binding::{Call, Namespace};
use crate::lua::suggest::nearest;
use crate::{Control, Input};

#[derive(Default)]
struct Names {
    /// Those that scripts have bound.
    actions: RefCell<BTreeSet<String>>,
    /// Finding a name takes too long to do in every step.
    found: RefCell<HashMap<String, Control>>,
}

pub fn install(input: &mut Namespace) -> Result<()> {
    let names = Rc::new(Names::default());
    type Question = fn(&Input, Control) -> bool;
    let questions: [(_, Question); 3] = [
        ("pressed", |input, control| input.pressed(control)),
        ("held", |input, control| input.held(control)),
        ("released", |input, control| input.released(control)),
    ];
    for (name, ask) in questions {
        let names = names.clone();
        input.function(name, move |call, name| Ok(ask(&call.input(), names.find(call, name)?)))?;
    }
    let [for_value, for_axis] = std::array::repeat(names.clone());
    input
        .function("value", move |call, name| Ok(call.input().value(for_value.find(call, name)?)))?;
    input.function("axis", move |call, (negative, positive)| {
        Ok(call.input().axis(for_axis.find(call, negative)?, for_axis.find(call, positive)?))
    })?;
    input.function("bind", move |call, (action, controls)| names.bind(call, action, controls))?;
    input.function("anyPressed", |call, ()| Ok(call.input().any_pressed()))?;
    input.function("text", |call, ()| Ok(call.input().text()))?;
    input.function("wheel", |call, ()| Ok(<(f32, f32)>::from(call.input().wheel())))?;
    input.function("pointer", |call, (width, height): (Option<f32>, Option<f32>)| {
        let fitted =
            width.zip(height).map(|(width, height)| call.input().pointer_in(vec2(width, height)));
        Ok(<(f32, f32)>::from(fitted.unwrap_or_else(|| call.input().pointer())))
    })
}

impl Names {
    /// An action goes before a key of the same name.
    fn find(&self, call: &Call, name: String) -> Result<Control> {
        if let Some(control) = self.found.borrow().get(&name) {
            return Ok(control.clone());
        }
        let (own, bindings) = (self.actions.borrow(), call.input().bindings());
        let actions =
            || own.iter().map(String::as_str).chain(bindings.iter().map(|(action, _)| action));
        let control = match actions().any(|action| action == name) {
            true => name.clone().into(),
            false => name.parse::<Control>().map_err(|error| match nearest(&name, actions()) {
                Some(action) => Error::runtime(format!(
                    "no action is called \"{name}\"; did you mean \"{action}\"?"
                )),
                None => Error::runtime(error),
            })?,
        };
        Ok(self.found.borrow_mut().entry(name).or_insert(control).clone())
    }

    /// Outside any scene it is for the whole game.
    fn bind(&self, call: &Call, action: String, controls: Vec<String>) -> Result<()> {
        let controls = controls.iter().map(|name| name.parse::<Control>().map_err(Error::runtime));
        let controls = controls.collect::<Result<Vec<_>>>()?;
        if call.is_outside_scenes() {
            call.input().rebind(&action, controls);
        } else {
            call.input().bind(&action, controls);
        }
        self.found.borrow_mut().remove(&action);
        self.actions.borrow_mut().insert(action);
        Ok(())
    }
}
