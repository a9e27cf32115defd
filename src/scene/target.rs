use std::any::{Any, type_name};
use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::{Need, Scene, SceneDef};

/// A scene to go to, with its arguments.
///
/// These convert to one: a name, a [`SceneId`], [`SceneKey::with`], and any value that is a
/// [`Scene`], which then needs no registering and goes by its type's name. A value can't be built
/// again, so it keeps its state through a [restart](crate::Scenes::restart).
#[derive(Clone)]
pub struct Target {
    pub(super) scene: SceneRef,
    pub(super) args: Rc<dyn Args>,
}

#[derive(Clone)]
pub(super) enum SceneRef {
    Name(Cow<'static, str>),
    Id(u32),
    Value(Rc<SceneDef>),
}

/// A scene's number, for save files and networks. See [`SceneDef::id`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SceneId(pub u32);

/// The name of a scene that takes arguments of type `A`. Targets with equal arguments are the same
/// target. A key also serves wherever a live scene is asked for by name.
pub struct SceneKey<A> {
    name: &'static str,
    _args: PhantomData<fn(A)>,
}

pub(crate) trait Args: Any {
    fn same_as(&self, other: &dyn Args) -> bool;
}

impl<A: PartialEq + Any> Args for A {
    fn same_as(&self, other: &dyn Args) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }
}

impl<A: PartialEq + 'static> SceneKey<A> {
    /// Makes a key, usually as a `const`.
    pub const fn new(name: &'static str) -> Self {
        Self { name, _args: PhantomData }
    }

    /// The scene's name.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// This scene with these arguments.
    pub fn with(self, args: A) -> Target {
        Target { scene: SceneRef::Name(self.name.into()), args: Rc::new(args) }
    }
}

impl<A> Clone for SceneKey<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for SceneKey<A> {}

impl<A> AsRef<str> for SceneKey<A> {
    fn as_ref(&self) -> &str {
        self.name
    }
}

impl<A> fmt::Debug for SceneKey<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SceneKey").field(&self.name).finish()
    }
}

impl fmt::Display for SceneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.scene {
            SceneRef::Name(name) => write!(f, "Target({name:?})"),
            SceneRef::Id(id) => write!(f, "Target({id})"),
            SceneRef::Value(def) => write!(f, "Target({})", def.name),
        }
    }
}

impl Target {
    /// The same scene with these arguments, for a name that is known only at run time. A [`SceneKey`]
    /// has their type checked by the compiler instead.
    #[must_use]
    pub fn with_args<A: PartialEq + 'static>(self, args: A) -> Self {
        Self { args: Rc::new(args), ..self }
    }

    fn plain(scene: SceneRef) -> Self {
        Self { scene, args: Rc::new(()) }
    }
}

impl From<&str> for Target {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl From<&String> for Target {
    fn from(name: &String) -> Self {
        name.clone().into()
    }
}

impl From<String> for Target {
    fn from(name: String) -> Self {
        Self::plain(SceneRef::Name(name.into()))
    }
}

impl From<SceneId> for Target {
    fn from(id: SceneId) -> Self {
        Self::plain(SceneRef::Id(id.0))
    }
}

impl From<&Target> for Target {
    fn from(target: &Target) -> Self {
        target.clone()
    }
}

impl<S: Scene> From<S> for Target {
    fn from(scene: S) -> Self {
        let without_generics = type_name::<S>().split('<').next().unwrap_or_default();
        let name = without_generics.rsplit("::").next().unwrap_or_default();
        // Being lasting, it is built once however often the target is used.
        let scene = Rc::new(Cell::new(Some(scene)));
        let recipe = move |need: &mut Need| {
            let scene = scene.clone();
            need.build(move |_| Ok(scene.take().ok_or("another runtime has used this value")?))
        };
        Self::plain(SceneRef::Value(Rc::new(SceneDef::new(name, recipe).lasting())))
    }
}
