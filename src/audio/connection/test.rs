use super::*;

const TICK: Duration = Duration::from_millis(100);

struct Fake {
    /// `None` while there is no device.
    device: Option<Health>,
    attempts: u32,
    discarded: Duration,
}

impl Speakers for Fake {
    type Stream = ();

    fn open(&mut self) -> Result<(), String> {
        self.attempts += 1;
        self.device.map(drop).ok_or("unplugged".into())
    }

    fn health(&mut self, (): &()) -> Health {
        self.device.unwrap_or(Health::Failed)
    }

    fn discard(&mut self, time: Duration) {
        self.discarded += time;
    }
}

fn start(device: Option<Health>) -> Connection<Fake> {
    let mut connection = Connection::new(Fake { device, attempts: 0, discarded: Duration::ZERO });
    connection.advance(Duration::ZERO);
    connection
}

fn run(connection: &mut Connection<Fake>, device: Option<Health>, seconds: u32) {
    connection.speakers.device = device;
    (0..10 * seconds).for_each(|_| connection.advance(TICK));
}

#[test]
fn a_device_that_works_is_opened_once_and_gets_all_the_sound() {
    let mut connection = start(Some(Health::Playing));
    assert!(connection.is_open());
    run(&mut connection, Some(Health::Playing), 60);
    assert_eq!((connection.speakers.attempts, connection.speakers.discarded), (1, Duration::ZERO));
}

#[test]
fn a_device_that_is_missing_or_goes_is_picked_up_within_a_second_of_its_return() {
    for at_start in [None, Some(Health::Playing)] {
        let mut connection = start(at_start);
        for _ in 0..3 {
            let (attempts, discarded) =
                (connection.speakers.attempts, connection.speakers.discarded);
            run(&mut connection, None, 5);
            assert!(!connection.is_open() && connection.has_warned);
            assert!(connection.speakers.attempts - attempts <= 5);
            assert_eq!(connection.speakers.discarded - discarded, Duration::from_secs(5));

            run(&mut connection, Some(Health::Playing), 1);
            assert!(connection.is_open());
            run(&mut connection, Some(Health::Playing), 1);
            assert!(!connection.has_warned);
        }
    }
}

#[test]
fn a_device_that_falls_asleep_is_reopened_and_the_sound_keeps_its_time() {
    let mut connection = start(Some(Health::Playing));
    run(&mut connection, Some(Health::Idle), 1);
    assert_eq!((connection.is_open(), connection.speakers.attempts), (true, 1));
    run(&mut connection, Some(Health::Idle), 1);
    connection.advance(TICK);
    assert_eq!((connection.is_open(), connection.speakers.attempts), (true, 2));
    assert_eq!(connection.speakers.discarded, 21 * TICK);
}

#[test]
fn a_new_default_device_takes_over_at_once_with_no_warning() {
    let mut connection = start(Some(Health::Playing));
    run(&mut connection, Some(Health::Playing), 1);
    connection.speakers.device = Some(Health::Failed);
    (0..2).for_each(|_| connection.advance(TICK));
    assert!(connection.is_open() && connection.speakers.attempts == 2 && !connection.has_warned);
}

#[test]
fn a_device_that_opens_and_fails_at_once_is_not_hammered() {
    let mut connection = start(Some(Health::Failed));
    run(&mut connection, Some(Health::Failed), 10);
    assert!(connection.speakers.attempts <= 11);
}
