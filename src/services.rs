//! Game-wide values, found by type.

use std::any::{Any, TypeId, type_name};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct Services(HashMap<TypeId, Box<dyn Any>>);

impl Services {
    pub fn insert<T: Any>(&mut self, service: T) {
        self.0.insert(TypeId::of::<T>(), Box::new(RefCell::new(service)));
    }

    pub fn contains<T: Any>(&self) -> bool {
        self.0.contains_key(&TypeId::of::<T>())
    }

    #[track_caller]
    pub fn get<T: Any>(&self) -> Ref<'_, T> {
        self.cell().borrow()
    }

    #[track_caller]
    pub fn get_mut<T: Any>(&self) -> RefMut<'_, T> {
        self.cell().borrow_mut()
    }

    #[track_caller]
    fn cell<T: Any>(&self) -> &RefCell<T> {
        match self.0.get(&TypeId::of::<T>()).and_then(|cell| cell.downcast_ref()) {
            Some(cell) => cell,
            None => {
                panic!("there is no `{}` service; add it with `Game::service`", type_name::<T>())
            }
        }
    }
}
