import math
import os
from contextlib import closing

import gymnasium
import imageio.v3 as imageio
import imageio_ffmpeg
import numpy as np
import psutil
import pytest

from creatures.policies.arena import Arena
from creatures.scoring import evaluate
from creatures.settings import make_config
from creatures.viewer import Display, overlays

SMALL = (320, 180)


def red(frame):
    """Where the car's paint is."""
    return (frame[..., 0] > 140) & (frame[..., 1:].max(axis=-1) < 70)


@pytest.mark.parametrize("kind", ["target", "recurrent", "camera", "drive"])
def test_watching_replays_the_episode_that_evaluate_scores(film_of, kind):
    film = film_of(kind, seed=7)
    scores = evaluate([film.playback.creature], episodes=3, seed=7, baselines=[]).brains[0].scores
    rng, watched = np.random.default_rng(0), np.full(3, np.inf)
    for episode in (2, 0, 1):
        for mirror in {False, kind == "drive"}:
            film.start(episode, mirror=mirror)
            while not film.ended:
                film.advance(rng.uniform(0, 2))
                film.picture(SMALL)
            watched[episode] = min(watched[episode], film.playback.task.score[0])
    assert watched.tolist() == scores.tolist()
    assert len(set(scores)) > 1


def test_each_camera_shows_each_kind_of_creature(film_of, kind):
    film = film_of(kind)
    film.picture(SMALL)  # before the brain has acted
    film.advance(0.5)
    assert film.moment.seconds == pytest.approx(0.5)
    film.painter.overlays = set()
    seen = {}
    for film.painter.view.camera in ("chase", "top", "first"):
        frame = film.picture((640, 360))
        seen[film.painter.view.camera] = red(
            frame if film.painter.view.camera == "top" else frame[160:300, 290:350]
        ).sum()
    assert seen["chase"] > 200
    assert seen["top"] > 5
    assert not red(frame[205:, 290:350]).any()  # no car in its own view; red kerbs lie above this
    assert frame[2, 320].argmax() == 2  # the sky is up


def test_each_overlay_can_be_switched_on_by_itself(film_of):
    film = film_of("segmented")
    film.advance(2)
    film.painter.view.camera, film.painter.overlays = "top", set()
    bare = film.picture((640, 360))
    for name in overlays.NAMES:
        film.painter.overlays = {name}
        assert (film.picture((640, 360)) != bare).any(), name


def test_lines_lead_to_the_nearest_food_of_each_sector(film_of):
    film = film_of("segmented")
    for _ in range(20):
        film.advance(0.2)
        moment, position = film.moment, film.playback.task.motion.position[0, :2]
        nearest = {}
        for food in sorted(
            moment.things.position[0].tolist(), key=lambda food: math.dist(food, position)
        ):
            bearing = moment.heading - math.atan2(food[1] - position[1], food[0] - position[0])
            if math.dist(food, position) <= 40:
                nearest.setdefault(int(bearing % math.tau / math.tau * 5), food)
        np.testing.assert_allclose(moment.overlay.seen, [nearest[key] for key in sorted(nearest)])


def test_a_blind_eye_reports_nothing(film_of):
    assert len(film_of("recurrent").moment.overlay.seen) == 3
    assert len(film_of("recurrent", blind=True).moment.overlay.seen) == 0


def test_food_in_the_first_person_view_is_where_the_creature_sees_it(film_of, tmp_path):
    film = film_of("camera", {"terrain": "flat"})
    bearing = film.moment.heading - 0.4
    (tmp_path / "one.csv").write_text(f"x,y\n{6 * math.cos(bearing)},{6 * math.sin(bearing)}\n")
    film = film_of("camera", {"terrain": "flat", "layout": str(tmp_path / "one.csv")})
    film.painter.view.camera, film.painter.panel = "first", False

    def centre(frame):
        lower = frame[len(frame) // 2 :].astype(int)
        ball = (lower.min(axis=-1) > 130) & (np.ptp(lower, axis=-1) < 35)
        ball[: len(frame) // 128] = False  # the haze on the horizon
        return (np.argwhere(ball).mean(axis=0) + 0.5) / len(frame)

    own = centre(film.playback.task.observe()[0])
    np.testing.assert_allclose(centre(film.picture((512, 512))), own, atol=1 / 64)
    assert own[1] == pytest.approx(0.5 + math.tan(0.4) / 2, abs=1 / 64)


@pytest.mark.parametrize("kind", ["camera", "drive"])
def test_the_panel_shows_what_a_vision_brain_saw(film_of, kind):
    film = film_of(kind)
    frame = film.playback.task.observe()
    film.single_step()
    pictures = film.playback.readout().pictures
    assert list(pictures) == ["What it sees", "filtered", "neurons"]
    np.testing.assert_array_equal(pictures["What it sees"], frame[0])
    filtered = film.playback.creature.config.part("image_filter")(frame)
    assert np.corrcoef(pictures["filtered"][..., 0].ravel(), filtered.ravel())[0, 1] > 0.95
    hidden = getattr(film.playback.policy, "b2", film.playback.policy).network.hidden
    amber = pictures["neurons"][..., 0].astype(int) - pictures["neurons"][..., 2]
    assert np.corrcoef(amber.ravel(), hidden.reshape(256))[0, 1] > 0.95


def test_a_users_own_eye_is_shown_without_its_overlay(film_of, random_brain, tmp_path, monkeypatch):
    (tmp_path / "wide_eye.py").write_text(
        "import numpy as np\n"
        "class Eye:\n"
        "    shape = (300,)\n"
        "    def __init__(self, config, terrain): pass\n"
        "    def look(self, motion, food): return np.tile(motion.position, 100) * 1e6\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    own = {"eye": "wide_eye:Eye"}
    film = film_of(random_brain(tmp_path / "own.npz", {"task": "forage"} | own), own)
    film.advance(1)
    assert red(film.picture(SMALL)).any()
    assert film.playback.readout().strips["eye"].shape == (300,)


def test_a_users_own_eye_declares_its_overlay_and_its_readout(film_of, random_brain, tmp_path):
    own = {"eye": "tests.creatures.own_classes:Compass"}
    film = film_of(random_brain(tmp_path / "own.npz", {"task": "forage"} | own), own)
    film.advance(0.5)
    film.painter.view.camera, film.painter.overlays = "top", {"seen"}
    rows, columns = np.nonzero((film.picture((640, 360)) == (255, 209, 51)).all(axis=2))
    assert np.abs(columns - 320).max() < 3 and rows.min() < 120 < rows.max() < 185  # due north
    assert list(film.playback.readout().bars["compass"]) == ["north"]


def test_the_panel_shows_a_persons_actions_in_place_of_the_brains(film_of):
    film = film_of("segmented")
    film.driver = lambda: np.array([0.25, -1.0])
    film.advance(0.2)
    assert film.playback.readout().bars["Controls"] == {"speed up": 0.25, "steer right": -1.0}


def test_a_car_moves_smoothly_between_its_steps(film_of):
    film = film_of("drive")
    film.driver = lambda: np.array([0.0, 0.0, 1.0])
    film.advance(2)
    path = []
    for _ in range(50):
        film.advance(0.02)
        path.append(film.moment.base)
    speeds = np.linalg.norm(np.diff(path, axis=0), axis=1) / 0.02
    assert speeds.min() > 10
    assert np.abs(np.diff(speeds)).max() < 1
    np.testing.assert_array_equal(path[-1][:2], film.playback.task.world.state.position[0])


def test_memory_is_flat_while_playing_and_resizing(film_of):
    film = film_of("segmented")

    def resident_after(frames):
        for frame in range(frames):
            film.start(frame) if film.ended else film.advance(0.1)
            film.picture((320 + frame % 150, 180))
        return psutil.Process().memory_info().rss

    before = resident_after(100)
    assert resident_after(300) - before < 5e6


def test_recordings_need_no_display(command, brain_files):
    words = brain_files["recurrent"], "--start", 1, "--seconds", 0.4, "--size", "320x180"
    for name in ("a.mp4", "a.gif", "a.png"):
        code, output = command(*words, "--record", name)
        assert code == 0
        assert output.endswith(f"in 1.4 s, saved as {name}\n")
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 12
    gif, still = imageio.imread("a.gif")[..., :3].astype(int), imageio.imread("a.png")
    assert gif.shape == (8, 180, 320, 3)
    assert np.abs(gif[-1] - still).mean() < 4
    assert (gif[0] != gif[-1]).any()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "type: python -m creatures.view {brain} --record out.mp4"),
        (["--record", "a.avi"], ".mp4, .gif or .png"),
        (["--record", "a.png", "--manual"], "--manual needs the window"),
        (["--record", "a.png", "--size", "9999x9999"], "--size must be"),
        (["--record", "a.png", "--seconds", "nan"], "0 or more seconds"),
        (["--record", "a.png", "--start", "5"], "end, at 4 s"),
        (["--record", "a.png", "--mirror"], "for drivers"),
        (["--record", "a.png", "--episode", "100000"], "--episode must be from 0 to 99,999"),
    ],
)
def test_the_command_names_what_is_wrong(command, brain_files, tmp_path, words, message):
    code, _ = command(brain_files["recurrent"], *words)
    assert message.format(brain=brain_files["recurrent"]) in code
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["Target", "Forage", "Drive"])
def test_gymnasium_renders_frames_that_follow_the_episode(name):
    with gymnasium.make(f"creatures/{name}-v0", render_mode="rgb_array") as env:
        env.reset(seed=1)
        first = env.render()
        for _ in range(5):
            env.step(np.ones(2, np.float32))
        assert (first.shape, first.dtype) == ((360, 640, 3), np.uint8)
        assert (env.render() != first).mean() > 0.1
        env.reset(seed=1)
        np.testing.assert_array_equal(env.render(), first)


def test_gymnasiums_record_video_films_an_episode(tmp_path):
    if not os.environ.get("CI"):
        pytest.importorskip("moviepy")  # no extra has it, as it would hold Pillow back
    env = gymnasium.make("creatures/Forage-v0", render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(env, str(tmp_path / "films"), disable_logger=True) as env:
        env.reset(seed=0)
        for _ in range(9):
            env.step(np.ones(2, np.float32))
    (film,) = tmp_path.glob("films/*.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(str(film))[0] in (9, 10)  # moviepy rounds down


def test_a_display_draws_any_creature_and_refuses_what_it_cannot(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with closing(Arena(make_config({"task": "forage"})).task) as task:
        display = Display(task, size=SMALL)
        with pytest.raises(ValueError, match="before the first reset"):
            display.render()
        task.reset([5, 6, 5])
        frames = [display.render(index) for index in range(3)]
        assert (frames[0] == frames[2]).all()
        assert (frames[0] != frames[1]).any()
        with pytest.raises(ValueError, match="no 3"):
            display.render(3)
        with pytest.raises(OSError, match="rgb_array"):
            Display(task, "human")
