//! `Tween`: moves a table's numbers.

use mlua::{Error, Function, MultiValue, Result, Table, Value};

use super::tasks::{Task, spawn};
use crate::lua::binding::{Call, Namespace};
use crate::lua::options::{expected, fields};
use crate::lua::suggest::did_you_mean;
use crate::{Easing, Tween};

const EASINGS: [(&str, Easing); 10] = [
    ("linear", Easing::Linear),
    ("inQuad", Easing::InQuad),
    ("outQuad", Easing::OutQuad),
    ("inOutQuad", Easing::InOutQuad),
    ("inCubic", Easing::InCubic),
    ("outCubic", Easing::OutCubic),
    ("inOutCubic", Easing::InOutCubic),
    ("inOutSine", Easing::InOutSine),
    ("outBack", Easing::OutBack),
    ("outElastic", Easing::OutElastic),
];

/// One field's way.
struct Track {
    key: Value,
    /// Read when the delay is over, so that tweens can follow each other.
    from: Option<f64>,
    to: f64,
    /// It may be an integer.
    last: Value,
}

pub fn install(tween: &mut Namespace) -> Result<()> {
    tween.function("to", start)?;
    tween.function("cancelAll", |call, ()| {
        call.cancel_tweens();
        Ok(())
    })
}

fn start(
    call: &Call,
    (object, seconds, ends, options): (Table, f32, Table, Option<Table>),
) -> Result<Task> {
    let [easing, delay, on_complete] =
        fields(call.lua, options, ["easing", "delay", "onComplete"])?;
    let tween = Tween::new(0.0, 1.0, seconds).easing(easing.choice(&EASINGS)?.unwrap_or_default());
    let (tween, on_complete) =
        (tween.delay(delay.get()?.unwrap_or(0.0)), on_complete.get::<Function>()?);
    let tracks =
        ends.pairs().map(|pair| pair.and_then(|(key, last)| Track::new(&object, key, last)));
    let mut tracks = tracks.collect::<Result<Vec<_>>>()?;
    if !call.host.admit_request()? {
        return Ok(Task(None));
    }
    let (mover, scene) = (call.scene.clone(), call.scene.clone());
    let apply = move |_: &mut _, share: f32| {
        if share == 1.0 || mover.prepare_to_step() {
            mover
                .run(None, |_| tracks.iter_mut().try_for_each(|track| track.apply(&object, share)));
        }
    };
    Ok(Task(Some(call.tween_then(tween, apply, move |_, cx| match on_complete {
        Some(then) if scene.prepare_to_step() => {
            _ = scene.run(Some(&then), |_| then.call::<()>(()))
        }
        // A task waits until the scene can run again.
        Some(then) => _ = scene.run(None, |_| spawn(cx, &scene, None, then, MultiValue::new())),
        None => {}
    }))))
}

impl Track {
    fn new(object: &Table, key: Value, last: Value) -> Result<Self> {
        let name = key.to_string()?;
        number_at(object, &key)?;
        let to = number(&last).ok_or_else(|| expected(&format!("a number for `{name}`"), &last))?;
        Ok(Self { key, from: None, to, last })
    }

    fn apply(&mut self, object: &Table, share: f32) -> Result<()> {
        if share == 1.0 {
            return object.set(&self.key, &self.last);
        }
        let from = match self.from {
            Some(from) => from,
            None => *self.from.insert(number_at(object, &self.key)?),
        };
        object.set(&self.key, from + (self.to - from) * f64::from(share))
    }
}

fn number_at(object: &Table, key: &Value) -> Result<f64> {
    let value = object.get(key)?;
    number(&value).ok_or_else(|| {
        let known = Vec::from_iter(object.pairs::<String, f64>().flatten().map(|(key, _)| key));
        let name = key.to_string().unwrap_or_default();
        let hint = did_you_mean(&name, known.iter().map(String::as_str));
        Error::runtime(format!("a tween's `{name}` is {}, not a number{hint}", value.type_name()))
    })
}

fn number(value: &Value) -> Option<f64> {
    value.as_number().or(value.as_integer().map(|number| number as f64))
}
