//! The assets of one Lua scene: those that it lists, and those that it asks for during play.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use mlua::{Error, IntoLua, Lua, Result, UserData, UserDataRegistry, Value};

use super::listing::{Entry, ListedAssets, Listing};
use super::loaded::request;
use super::request::Pending;
use super::store::AssetStore;
use crate::SceneContext;
use crate::lua::ScriptError;
use crate::lua::binding::Members;
use crate::lua::host::Host;

pub struct SceneAssets {
    /// It keeps what an earlier listing had, since the scene's state may refer to that.
    store: Rc<AssetStore>,
    /// With the index of its first asset.
    listing: RefCell<(Listing, usize)>,
    /// The revision of the scripts that was last listed.
    revision: Cell<Option<u64>>,
    /// A newer listing, whose assets are on their way.
    next: RefCell<Option<(Listing, Vec<Pending>)>>,
    requests: Rc<Requests>,
    end: String,
}

type Requests = RefCell<HashMap<Entry, Rc<RequestState>>>;

struct RequestState {
    pending: Pending,
    store: Rc<AssetStore>,
    /// Once it has arrived: whether it is in the store, and its error.
    result: OnceCell<(bool, Option<String>)>,
}

/// What `Assets.load` returns.
struct Request {
    entry: Entry,
    state: Weak<RequestState>,
    requests: Weak<Requests>,
}

impl SceneAssets {
    /// `listed` comes with the revision that listed it.
    pub fn new(scene: &str, listed: Option<(ListedAssets, u64)>) -> Self {
        let end = format!("scene `{scene}` exited");
        let (store, (listed, revision)) = (AssetStore::new(&end), listed.unzip());
        let listing = listed.map(|ListedAssets(listing, assets)| (listing, store.add(assets)));
        Self {
            store,
            listing: listing.unwrap_or_default().into(),
            revision: revision.into(),
            next: None.into(),
            requests: Rc::default(),
            end,
        }
    }

    /// The value of `self.assets`.
    pub fn to_lua(&self, lua: &Lua) -> Result<Value> {
        let (listing, first) = &*self.listing.borrow();
        listing.to_lua(lua, &self.store, *first)
    }

    pub fn is_up_to_date(&self, revision: u64) -> bool {
        self.revision.get() == Some(revision) && self.next.borrow().is_none()
    }

    /// Starts loading what `list` gives, once for each revision, if that has changed.
    pub fn follow(
        &self,
        mut cx: &SceneContext,
        revision: u64,
        list: impl FnOnce() -> std::result::Result<Listing, ScriptError>,
    ) -> std::result::Result<(), ScriptError> {
        if self.revision.replace(Some(revision)) != Some(revision) {
            let changed = Some(list()?).filter(|listing| *listing != self.listing.borrow().0);
            self.next.replace(changed.map(|listing| {
                let pending =
                    listing.entries().iter().map(|entry| request(&mut cx, entry)).collect();
                (listing, pending)
            }));
        }
        Ok(())
    }

    /// Takes on the newer listing once its assets are there, and then calls `publish`. It returns false while
    /// it waits.
    pub fn poll(&self, host: &Host, publish: impl FnOnce() -> Result<()>) -> Result<bool> {
        let mut next = self.next.borrow_mut();
        let Some((listing, pending)) = &mut *next else { return Ok(true) };
        let Some(arrivals) = pending.iter().map(|poll| poll()).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let mut assets = Vec::new();
        for arrival in arrivals {
            let error = arrival.error.inspect(|error| host.warn(error.clone()));
            assets.push(arrival.asset.ok_or_else(|| Error::runtime(error.unwrap_or_default()))?);
        }
        self.listing.replace((std::mem::take(listing), self.store.add(assets)));
        *next = None;
        publish().map(|()| true)
    }

    /// Asking for the same entry again gives the same request.
    pub fn load(&self, lua: &Lua, mut cx: &SceneContext, entry: Entry) -> Result<Value> {
        let start = |entry: &Entry| {
            let store = AssetStore::new(&format!("it was released, or {}", self.end));
            Rc::new(RequestState {
                pending: request(&mut cx, entry),
                store,
                result: OnceCell::new(),
            })
        };
        let state = Rc::downgrade(
            self.requests.borrow_mut().entry(entry.clone()).or_insert_with_key(start),
        );
        Request { entry, state, requests: Rc::downgrade(&self.requests) }.into_lua(lua)
    }
}

impl RequestState {
    fn result(&self) -> Option<&(bool, Option<String>)> {
        self.result.get().or_else(|| {
            let arrival = (self.pending)()?;
            arrival.error.iter().for_each(|error| log::warn!("{error}"));
            let is_stored = arrival.asset.is_some();
            self.store.add(arrival.asset);
            Some(self.result.get_or_init(|| (is_stored, arrival.error)))
        })
    }
}

impl Request {
    fn state(&self) -> Result<Rc<RequestState>> {
        let ended =
            || format!("the request for {} was released, or its scene has exited", self.entry.path);
        self.state.upgrade().ok_or_else(|| Error::runtime(ended()))
    }
}

impl UserData for Request {
    fn register(registry: &mut UserDataRegistry<Self>) {
        Members::register(registry, |members| {
            members.field("done", |_, request| Ok(request.state()?.result().is_some()));
            members.field("error", |_, request| {
                Ok(request.state()?.result().and_then(|it| it.1.clone()))
            });
            members.field("asset", |lua, request| {
                let state = request.state()?;
                state.result().filter(|it| it.0).map(|_| state.store.to_lua(lua, 0)).transpose()
            });
            members.method("release", |_, request, ()| {
                if let (Some(requests), Ok(_)) = (request.requests.upgrade(), request.state()) {
                    requests.borrow_mut().remove(&request.entry);
                }
                Ok(())
            });
        });
    }
}
