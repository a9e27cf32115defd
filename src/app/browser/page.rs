//! The page around the game. Any of its elements may be missing.

use std::fmt::Display;

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlCanvasElement, KeyboardEvent};

use crate::Error;

const CANVAS_STYLE: &str =
    "position: fixed; inset: 0; width: 100%; height: 100%; outline: none; touch-action: none";
const MESSAGE_STYLE: &str = "position: fixed; inset: 0; margin: 0; padding: 2em; background: #000; \
     color: #eee; font: 18px sans-serif";

pub(super) fn element<T: JsCast>(id: &str) -> Option<T> {
    web_sys::window()?.document()?.get_element_by_id(id)?.dyn_into().ok()
}

/// The page's own, or else a new one that fills it.
pub(super) fn canvas() -> Result<HtmlCanvasElement, Error> {
    let canvas = element("greenroom").or_else(|| append("canvas", CANVAS_STYLE)?.dyn_into().ok());
    canvas.ok_or_else(|| Error::NoDisplay("there is no page to put a canvas on".into()))
}

pub(super) fn show_error(error: &impl Display) {
    let text = format!("The game has stopped: {error}");
    web_sys::console::error_1(&text.as_str().into());
    // The first is the cause of any others.
    if let Some(message) = element("greenroom-message").or_else(|| append("p", MESSAGE_STYLE))
        && message.text_content().is_none_or(|text| text.trim().is_empty())
    {
        message.set_id("greenroom-message");
        message.set_text_content(Some(&text));
        let _ = message.remove_attribute("hidden");
    }
}

/// A panic can't be caught in a browser, and would otherwise leave a frozen canvas and no text.
pub(super) fn install_logging() {
    let _ = console_log::init_with_level(log::Level::Warn);
    let earlier = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        show_error(panic);
        earlier(panic);
    }));
}

/// winit would swallow every key. These stay the browser's: reload, full screen, the tools, and zoom.
pub(super) fn keep_shortcuts(canvas: &HtmlCanvasElement) -> EventListener {
    let first = EventListenerOptions::run_in_capture_phase();
    EventListener::new_with_options(canvas, "keydown", first, |event| {
        let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
        let (key, has_modifier) = (event.key(), event.ctrl_key() || event.meta_key());
        if matches!(&*key, "F5" | "F11" | "F12")
            || has_modifier && matches!(&*key, "r" | "R" | "+" | "=" | "-" | "0")
        {
            event.stop_immediate_propagation();
        }
    })
}

fn append(tag: &str, style: &str) -> Option<Element> {
    let document = web_sys::window()?.document()?;
    let element = document.create_element(tag).ok()?;
    element.set_attribute("style", style).ok()?;
    document.body()?.append_child(&element).ok()?;
    Some(element)
}
