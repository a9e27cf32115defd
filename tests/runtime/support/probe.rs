use greenroom::*;

use super::{Blob, Shared};

#[derive(Default)]
pub struct Journal {
    pub hooks: Vec<String>,
    pub updated: Vec<String>,
    pub drawn: Vec<String>,
    pub built: Vec<String>,
    pub orders: Vec<(String, Order)>,
}

type Order = Box<dyn FnOnce(&mut Probe, &mut Context<Probe>)>;

/// What a [`Probe`] is registered as.
#[derive(Clone)]
pub struct Spec {
    pub name: String,
    /// A path that starts with `!` is required. One that starts with `raw` has no placeholder.
    pub needs: Vec<String>,
    pub layers: Vec<&'static str>,
    pub ready: Vec<&'static str>,
    pub pauses_below: bool,
    pub shows_below: bool,
    pub starts_paused: bool,
    pub is_lasting: bool,
    pub is_unbuildable: bool,
}

/// A scene that writes down its hooks, and panics at one that is out of turn.
pub struct Probe {
    pub spec: Spec,
    /// Counts the scenes built before it.
    pub serial: usize,
    pub blobs: Vec<Asset<Blob>>,
    pub updates: u32,
    pub events: Vec<Event>,
    pub blend: f32,
    pub value: f32,
    pub notes: Vec<String>,
    state: State,
    journal: Shared<Journal>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Out,
    Running,
    Paused,
}

/// `"cave: wall !map"` is a scene called cave, with two assets.
pub fn scene(description: &str) -> Spec {
    let (name, needs) = description.split_once(':').unwrap_or((description, ""));
    Spec {
        name: name.into(),
        needs: needs.split_whitespace().map(Into::into).collect(),
        layers: Vec::new(),
        ready: Vec::new(),
        pauses_below: true,
        shows_below: false,
        starts_paused: false,
        is_lasting: false,
        is_unbuildable: false,
    }
}

impl Spec {
    pub fn layer(mut self, name: &'static str) -> Self {
        self.layers.push(name);
        self
    }

    pub fn flags(self, pauses_below: bool, shows_below: bool) -> Self {
        Self { pauses_below, shows_below, ..self }
    }

    pub fn def(self) -> SceneDef {
        let spec = self.clone();
        let def = SceneDef::new(&self.name, move |need| spec.recipe(need));
        let def = self.layers.into_iter().fold(def, SceneDef::layer);
        let def = self.ready.into_iter().fold(def, SceneDef::ready);
        if self.is_lasting { def.lasting() } else { def }
    }

    pub fn recipe(&self, need: &mut Need) -> Recipe<Probe> {
        let mut blobs = Vec::new();
        for path in &self.needs {
            match path.strip_prefix('!') {
                Some(path) => blobs.push(need.load(path).required()),
                None if path.starts_with("raw") => _ = need.load::<Bytes>(path),
                None => blobs.push(need.load(path)),
            }
        }
        let spec = self.clone();
        need.build(move |got| {
            if spec.is_unbuildable {
                return Err("no spawn point".into());
            }
            let journal = got.service::<Shared<Journal>>().clone();
            let serial = journal.borrow().built.len();
            journal.borrow_mut().built.push(spec.name.clone());
            let (updates, events, blend, value, notes) = Default::default();
            let (blobs, state) = (got.take(blobs), State::Out);
            Ok(Probe { spec, serial, blobs, updates, events, blend, value, notes, state, journal })
        })
    }
}

impl Probe {
    fn hook(&mut self, cx: &mut Context<Self>, hook: &str, from: &[State], to: State) {
        let line = format!("{hook} {}", self.spec.name);
        assert!(from.contains(&self.state), "{line} came while it was {:?}", self.state);
        self.state = to;
        let mut journal = self.journal.borrow_mut();
        match hook {
            "update" => journal.updated.push(self.spec.name.clone()),
            "event" => {}
            _ => journal.hooks.push(line.clone()),
        }
        let orders: Vec<_> =
            journal.orders.extract_if(.., |(when, _)| *when == line || when == hook).collect();
        drop(journal);
        orders.into_iter().for_each(|(_, order)| order(self, cx));
    }

    fn notice(&mut self, cx: &mut Context<Self>, hook: &str) {
        self.hook(cx, hook, &[State::Running, State::Paused], self.state);
    }
}

impl Scene for Probe {
    fn enter(&mut self, cx: &mut Context<Self>) {
        self.hook(cx, "enter", &[State::Out], State::Running);
    }

    fn exit(&mut self, cx: &mut Context<Self>) {
        self.hook(cx, "exit", &[State::Running, State::Paused], State::Out);
    }

    fn pause(&mut self, cx: &mut Context<Self>) {
        self.hook(cx, "pause", &[State::Running], State::Paused);
    }

    fn resume(&mut self, cx: &mut Context<Self>) {
        self.hook(cx, "resume", &[State::Paused], State::Running);
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        self.updates += 1;
        self.hook(cx, "update", &[State::Running], State::Running);
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        assert_ne!(self.state, State::Out, "{} was drawn", self.spec.name);
        self.blend = canvas.blend();
        self.journal.borrow_mut().drawn.push(self.spec.name.clone());
    }

    fn event(&mut self, cx: &mut Context<Self>, event: &Event) {
        self.events.push(event.clone());
        self.notice(cx, "event");
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, report: &LoadReport) {
        self.notes.push(format!("{} loaded", report.scene));
        self.notice(cx, "loaded");
    }

    fn load_abandoned(&mut self, cx: &mut Context<Self>, error: &SceneError) {
        self.notes.push(error.to_string());
        self.notice(cx, "abandoned");
    }

    fn pauses_below(&self) -> bool {
        self.spec.pauses_below
    }

    fn shows_below(&self) -> bool {
        self.spec.shows_below
    }

    fn starts_paused(&self) -> bool {
        self.spec.starts_paused
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        assert!(
            self.state == State::Out || std::thread::panicking(),
            "{} never exited",
            self.spec.name
        );
    }
}
