use std::collections::BTreeMap;

/// A map that needs no allocation for one item, and stays quick with very many. Most assets have one
/// owner, and a shared one may have thousands.
pub(super) struct SmallMap<K, V> {
    inline: Option<(K, V)>,
    others: BTreeMap<K, V>,
}

impl<K, V> Default for SmallMap<K, V> {
    fn default() -> Self {
        Self { inline: None, others: BTreeMap::new() }
    }
}

impl<K: Ord + Copy, V> SmallMap<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        match &self.inline {
            Some((own, value)) if *own == key => Some(value),
            _ => self.others.get(&key),
        }
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        match &mut self.inline {
            Some((own, value)) if *own == key => Some(value),
            _ => self.others.get_mut(&key),
        }
    }

    /// `key` must be new.
    pub fn insert(&mut self, key: K, value: V) {
        match self.inline {
            None => self.inline = Some((key, value)),
            Some(_) => _ = self.others.insert(key, value),
        }
    }

    pub fn remove(&mut self, key: K) -> Option<V> {
        let inline = self.inline.take_if(|(own, _)| *own == key);
        inline.map(|(_, value)| value).or_else(|| self.others.remove(&key))
    }

    pub fn is_empty(&self) -> bool {
        self.inline.is_none() && self.others.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        let inline = self.inline.iter().map(|(key, value)| (key, value));
        inline.chain(&self.others).map(|(key, value)| (*key, value))
    }
}
