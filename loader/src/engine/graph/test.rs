use super::*;
use crate::Priority::*;

const BATCH: BatchId = BatchId(1);

fn add(graph: &mut AssetGraph, path: &str, owner: Owner) -> AssetId {
    let origin = Origin { owner, code: Location::caller(), citation: None };
    let id = graph.insert(AssetPath::label(path), origin);
    graph.claim(id, owner);
    id
}

fn events(graph: &mut AssetGraph) -> Vec<Event> {
    std::iter::from_fn(|| graph.poll_event()).collect()
}

#[test]
fn the_highest_claim_decides_and_reaches_the_dependencies() {
    let graph = &mut AssetGraph::default();
    let top = add(graph, "top", Owner::Caller(Idle));
    let leaf = add(graph, "leaf", Owner::Asset(top));
    events(graph);
    graph.claim(top, Owner::Caller(High));
    assert_eq!(events(graph), [Event::Reprioritised(top), Event::Reprioritised(leaf)]);
    assert_eq!(graph.priority(leaf), High);
    graph.unclaim(top, Owner::Caller(High));
    assert_eq!(graph.priority(leaf), Idle);
}

#[test]
fn a_batch_takes_in_dependencies_and_its_handles_outlive_it() {
    let graph = &mut AssetGraph::default();
    graph.open_batch(BATCH, Parked);
    let [kept, dropped] = ["kept", "dropped"].map(|path| add(graph, path, Owner::Batch(BATCH)));
    let leaf = add(graph, "leaf", Owner::Asset(kept));
    [kept, dropped].into_iter().for_each(|id| graph.list(BATCH, id));
    graph.unclaim(dropped, Owner::Batch(BATCH));
    assert_eq!(events(graph), [kept, leaf, dropped].map(|id| Event::Joined(BATCH, id)));
    assert_eq!(graph.listed(BATCH), [kept, dropped]);

    graph.close_batch(BATCH);
    assert!(events(graph).contains(&Event::Unclaimed(dropped)));
    assert_eq!((graph.is_claimed(kept), graph.priority(leaf)), (true, ORPHANED));
}

#[test]
fn a_huge_change_is_made_in_slices() {
    let graph = &mut AssetGraph::default();
    let top = add(graph, "top", Owner::Caller(Idle));
    let leaves: Vec<_> = (0..5000).map(|_| add(graph, "leaf", Owner::Asset(top))).collect();
    let raised =
        |graph: &AssetGraph| leaves.iter().filter(|id| graph.priority(**id) == High).count();
    graph.claim(top, Owner::Caller(High));
    assert!((1..1000).contains(&raised(graph)) && graph.deferred_ceiling() == Some(High));
    while graph.deferred_ceiling().is_some() {
        graph.run_deferred_slice();
    }
    assert_eq!(raised(graph), 5000);
}

#[test]
fn a_cycle_is_found_from_either_end() {
    for wide_end in 0..2 {
        let graph = &mut AssetGraph::default();
        let a = add(graph, "a", Owner::Caller(Normal));
        let others: Vec<_> = (0..9).map(|_| add(graph, "x", Owner::Caller(Normal))).collect();
        let b = add(graph, "b", Owner::Asset(a));
        let c = add(graph, "c", Owner::Caller(Normal));
        for other in others {
            let (parent, child) = [(a, other), (other, c)][wide_end];
            graph.claim(child, Owner::Asset(parent));
        }
        graph.claim(c, Owner::Asset(b));
        assert_eq!(graph.cycle(c, a).as_deref(), Some("a -> b -> c -> a"));
        assert_eq!(graph.cycle(a, c), None);
    }
}

#[test]
fn a_shared_subtree_is_searched_once_for_each_failure() {
    let graph = &mut AssetGraph::default();
    let [one, two] = ["one", "two"].map(|path| add(graph, path, Owner::Caller(Normal)));
    let shared = add(graph, "shared", Owner::Asset(one));
    graph.claim(shared, Owner::Asset(two));
    assert_eq!([one, two].map(|id| graph.search_for_failures(id)), [vec![one, shared], vec![two]]);
    graph.note_failure();
    assert_eq!(graph.search_for_failures(two), [two, shared]);
}

#[test]
fn a_change_affects_dependants_even_where_they_let_the_file_go() {
    let graph = &mut AssetGraph::default();
    let [top, _] = ["top", "other"].map(|path| add(graph, path, Owner::Caller(Normal)));
    let middle = add(graph, "middle", Owner::Asset(top));
    let leaf = add(graph, "maps/leaf", Owner::Asset(middle));
    graph.unclaim(leaf, Owner::Asset(middle));
    graph.remove(leaf);
    assert_eq!(
        graph.with_dependants(graph.made_of(&Changes::new(&[AssetPath::label("maps")])), |_| true),
        [top, middle].into()
    );
}

#[test]
fn no_dependency_is_left_parked_by_a_removed_asset() {
    for priority in [Parked, High] {
        let graph = &mut AssetGraph::default();
        let top = add(graph, "top", Owner::Caller(priority));
        let leaves: Vec<_> = (0..2000).map(|_| add(graph, "leaf", Owner::Asset(top))).collect();
        graph.unclaim(top, Owner::Caller(priority));
        graph.remove(top);
        while graph.deferred_ceiling().is_some() {
            graph.run_deferred_slice();
        }
        assert!(leaves.iter().all(|leaf| graph.priority(*leaf) == Idle));
    }
}
