//! `Task`: coroutines that advance once a step. The waits themselves are in the prelude.

use std::rc::Rc;

use mlua::{FromLua, Function, MultiValue, Result, UserData, UserDataRegistry, Value};

use crate::Context;
use crate::lua::binding::{Call, Members, Namespace};
use crate::lua::host::Host;
use crate::lua::instance::Instance;
use crate::lua::script::Script;

/// A coroutine, timer or tween. It is `None` for one that was skipped, which counts as done.
pub struct Task(pub Option<crate::Task>);

pub fn install(task: &mut Namespace, host: &Host) -> Result<()> {
    task.function("spawn", |call, (body, args)| start(call, None, body, args))?;
    task.function("after", |call, (seconds, body, args)| start(call, Some(seconds), body, args))?;
    task.function("cancelAll", |call, ()| {
        call.cancel_coroutines();
        Ok(())
    })?;
    host.sandbox.waits().for_each(|name: String, wait| task.insert(&name, wait))
}

fn start(call: &Call, delay: Option<f32>, body: Function, args: MultiValue) -> Result<Task> {
    let task = call.host.admit_request()?.then(|| spawn(call, call.scene, delay, body, args));
    task.transpose().map(Task)
}

/// `body` runs from the next step on, or `delay` seconds from now.
pub fn spawn(
    cx: &Context<Script>,
    scene: &Rc<Instance>,
    delay: Option<f32>,
    body: Function,
    mut args: MultiValue,
) -> Result<crate::Task> {
    let (scene, thread) = (scene.clone(), scene.host.sandbox.new_task(&body)?);
    let timer = delay.map(|seconds| cx.after(seconds, |_, _| {}));
    Ok(cx.spawn(async move |co| {
        if let Some(timer) = timer {
            timer.await;
        }
        loop {
            while !scene.prepare_to_step() {
                co.step().await;
            }
            let yielded = scene.run(Some(&body), |lua| {
                let seconds: Value = thread.resume(std::mem::take(&mut args))?;
                thread.is_resumable().then(|| Option::<f32>::from_lua(seconds, lua)).transpose()
            });
            let Some(seconds) = yielded.flatten() else { return };
            co.seconds(seconds.unwrap_or(0.0)).await;
        }
    }))
}

impl UserData for Task {
    fn register(registry: &mut UserDataRegistry<Self>) {
        Members::register(registry, |members| {
            members
                .field("done", |_, task| Ok(task.0.as_ref().is_none_or(crate::Task::is_finished)));
            members.method("cancel", |_, task, ()| {
                task.0.iter().for_each(crate::Task::cancel);
                Ok(())
            });
        });
    }
}
