import math
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing

import gymnasium
import imageio.v3 as imageio
import imageio_ffmpeg
import numpy as np
import psutil
import pytest
from PIL import ImageGrab

import brains
from creatures import cli, view
from creatures.anatomy import Anatomy
from creatures.library import open_creature
from creatures.playback import Playback
from creatures.scoring import evaluate
from creatures.settings import make_config
from creatures.tasks import make_task
from creatures.trials import close_arena
from creatures.viewer import Display, overlays
from creatures.viewer.film import Film
from creatures.viewer.player import Player
from creatures.viewer.readout import read_brain
from creatures.viewer.window import Window
from creatures.vision import edges

SMALL = (320, 180)
KINDS = {
    "target": {"task": "target", "target_speed": 2},
    "recurrent": {"task": "forage", "limiter": 3, "poison": 0.3, "food": 4000},
    "segmented": {"task": "forage", "eye": "segmented", "segments": 5, "terrain": "hills"},
    "camera": {"task": "forage", "eye": "camera", "terrain": "hills", "food": 20000},
    "direct": {"task": "forage", "b2_output": "acceleration"},
    "drive": {"task": "drive"},
}


def random_brain(path, settings):
    config, rng = make_config({"seconds": 4} | settings), np.random.default_rng(1)
    with closing(make_task(config)) as task:
        encodings = Anatomy(config, task).encodings
    genomes = {part: rng.normal(size=encoding.size) for part, encoding in encodings.items()}
    brains.Brain(genomes, config.saved()).save(path)
    return path


@pytest.fixture(scope="module")
def brain_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brains")
    return {kind: random_brain(folder / f"{kind}.npz", KINDS[kind]) for kind in KINDS}


@pytest.fixture
def film_of(brain_files, request):
    def make(kind, changes=None, **options):
        playback = Playback(open_creature(brain_files.get(kind, kind), changes), **options)
        request.addfinalizer(playback.close)
        return Film(playback)

    return make


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    """Runs the command in this process and with no display. Returns its exit and its output."""
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["view", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            cli.run_command(view.main, "creatures.view")
        return ending.value.code, capsys.readouterr().out

    return run


def red(frame):
    """Where the car's paint is."""
    return (frame[..., 0] > 140) & (frame[..., 1:].max(axis=-1) < 70)


@pytest.mark.parametrize("kind", ["target", "recurrent", "camera", "drive"])
def test_watching_replays_the_episode_that_evaluate_scores(film_of, kind):
    film = film_of(kind, seed=7)
    scores = evaluate([film.playback.creature], episodes=3, seed=7, baselines=[]).brains[0].scores
    close_arena()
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


@pytest.mark.parametrize("kind", KINDS)
def test_each_camera_shows_each_kind_of_creature(film_of, kind):
    film = film_of(kind)
    film.picture(SMALL)  # before the brain has acted
    film.advance(0.5)
    film.overlays = set()
    seen = {}
    for film.camera in ("chase", "top", "first"):
        frame = film.picture((640, 360))
        seen[film.camera] = red(frame if film.camera == "top" else frame[160:300, 290:350]).sum()
    assert seen["chase"] > 200
    assert seen["top"] > 5
    assert seen["first"] == 0
    assert frame[2, 320].argmax() == 2  # the sky is up


def test_each_overlay_can_be_switched_on_by_itself(film_of):
    film = film_of("segmented")
    film.advance(2)
    film.camera, film.overlays = "top", set()
    bare = film.picture((640, 360))
    for name in overlays.NAMES:
        film.overlays = {name}
        assert (film.picture((640, 360)) != bare).any(), name


def test_lines_lead_to_the_nearest_food_of_each_sector(film_of):
    film = film_of("segmented")
    for _ in range(20):
        film.advance(0.2)
        moment, position = film.moment, film.playback.task.motion.position[0, :2]
        nearest = {}
        for food in sorted(moment.food.tolist(), key=lambda food: math.dist(food, position)):
            bearing = moment.heading - math.atan2(food[1] - position[1], food[0] - position[0])
            if math.dist(food, position) <= 40:
                nearest.setdefault(int(bearing % math.tau / math.tau * 5), food)
        np.testing.assert_allclose(moment.reported, [nearest[key] for key in sorted(nearest)])


def test_a_blind_eye_reports_nothing(film_of):
    assert len(film_of("recurrent").moment.reported) == 3
    assert len(film_of("recurrent", blind=True).moment.reported) == 0


def test_food_in_the_first_person_view_is_where_the_creature_sees_it(film_of, tmp_path):
    film = film_of("camera", {"terrain": "flat"})
    bearing = film.moment.heading - 0.4
    (tmp_path / "one.csv").write_text(f"x,y\n{6 * math.cos(bearing)},{6 * math.sin(bearing)}\n")
    film = film_of("camera", {"terrain": "flat", "layout": str(tmp_path / "one.csv")})
    film.camera, film.panel = "first", False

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
    pictures = read_brain(film.playback.task, film.playback.policy).pictures
    assert list(pictures) == ["frame", "saturation", "edges", "neurons"]
    np.testing.assert_array_equal(pictures["frame"], frame[0])
    assert np.corrcoef(pictures["edges"][..., 0].ravel(), edges(frame).ravel())[0, 1] > 0.95
    hidden = getattr(film.playback.policy, "b2", film.playback.policy).network.hidden
    amber = pictures["neurons"][..., 0].astype(int) - pictures["neurons"][..., 2]
    assert np.corrcoef(amber.ravel(), hidden.reshape(256))[0, 1] > 0.95


def test_a_users_own_eye_is_shown_without_its_overlay(film_of, tmp_path, monkeypatch):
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
    assert read_brain(film.playback.task, film.playback.policy).strips["eye"].shape == (300,)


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
    pytest.importorskip("moviepy")
    env = gymnasium.make("creatures/Forage-v0", render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(env, str(tmp_path / "films"), disable_logger=True) as env:
        env.reset(seed=0)
        for _ in range(9):
            env.step(np.ones(2, np.float32))
    (film,) = tmp_path.glob("films/*.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(str(film))[0] == 10


def test_a_display_draws_any_creature_and_refuses_what_it_cannot(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with closing(make_task(make_config({"task": "forage"}))) as task:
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


@pytest.fixture(scope="module")
def xvfb():
    if missing := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
        reason = f"{' and '.join(missing)} missing: apt install xvfb xdotool"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    options = "-displayfd 1 -nolisten tcp -noreset -screen 0 800x600x24"
    with subprocess.Popen(["Xvfb", *options.split()], stdout=subprocess.PIPE, text=True) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def desktop(xvfb, monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", xvfb)
    monkeypatch.chdir(tmp_path)
    xdotool("mousemove 400 300")  # with no window manager, keys go to the window under the pointer


def xdotool(words):
    return subprocess.check_output(["xdotool", *words.split()], text=True, timeout=60)


def on_screen(title):
    """The window's pixels, as the X server has them."""
    lines = xdotool(f"search --name {title} getwindowgeometry --shell").split()
    x, y, width, height = (int(line.partition("=")[2]) for line in lines[1:5])
    return np.array(ImageGrab.grab((x, y, x + width, y + height), xdisplay=os.environ["DISPLAY"]))


def send(player, words):
    """xdotool waits for the server, so two frames later the window has seen the events."""
    xdotool(words)
    player.tick(0)
    player.tick(0)


def test_keys_in_the_real_window(desktop, film_of, tmp_path):
    film = film_of("segmented")
    with closing(Window((480, 270), "keys")) as window:
        player = Player(film, window)
        player.tick(1.0)
        assert film.seconds == pytest.approx(1.0)

        send(player, "key space")
        player.tick(1.0)
        assert film.playback.task.steps_taken == 20
        send(player, "key period period")
        assert film.playback.task.steps_taken == 22

        pictures = [on_screen("keys")]
        np.testing.assert_array_equal(pictures[0][:220], film.picture((480, 270))[:220])
        for key in ("c", "5", "o", "p", "h", "c"):
            send(player, f"key {key}")
            pictures.append(on_screen("keys"))
        assert len({picture.tobytes() for picture in pictures}) == 7
        assert (film.camera, film.overlays, film.panel) == ("first", set(), False)

        send(player, "key space plus plus minus")
        player.tick(0.25)
        assert film.seconds == pytest.approx(1.6)
        send(player, "key n n r")
        assert (film.playback.episode, film.seconds) == (2, 0)

        send(player, "search --name keys windowsize 401 301 windowmove 200 150")
        assert window.size == (401, 301)
        (tmp_path / "screenshot-1.png").write_text("mine")
        send(player, "key h s")
        assert (tmp_path / "screenshot-1.png").read_text() == "mine"
        saved = imageio.imread(tmp_path / "screenshot-2.png").astype(int)
        assert np.abs(saved - on_screen("keys"))[:250].mean() < 3

        send(player, "key Escape")
        assert not window.is_open


@pytest.mark.parametrize("kind", ["direct", "drive"])
def test_a_person_drives_with_the_arrow_keys(desktop, film_of, kind):
    film = film_of(kind)
    with closing(Window(SMALL, "manual")) as window:
        player = Player(film, window, manual=True)
        player.tick(0.4)
        start = film.moment
        assert np.linalg.norm(start.velocity) < 0.01
        send(player, "keydown Up")
        player.tick(0.8)
        assert np.linalg.norm(film.moment.velocity) > 3
        assert film.moment.heading == pytest.approx(start.heading, abs=0.01)
        send(player, "keyup Up keydown Left")
        player.tick(0.4)
        send(player, "keyup Left")
        assert 0.1 < (film.moment.heading - start.heading) % math.tau < 2
        send(player, "key m")
        assert getattr(film.playback.task, "mirror", None) is (True if kind == "drive" else None)


def test_the_human_render_mode_opens_a_window_and_keeps_to_real_time(desktop):
    with closing(make_task(make_config({"task": "drive"}))) as task:
        task.reset([0])
        with closing(Display(task, "human", size=SMALL)) as display:
            assert display.render() is None
            began = time.monotonic()
            for _ in range(2):
                task.step(np.array([[0.0, 0.0, 1.0]]))
                display.render()
            assert time.monotonic() - began > 0.3
            assert red(on_screen("Seeing")).any()


def test_the_command_plays_the_shipped_forager_in_a_window(desktop):
    open_creature("forager")
    words = [sys.executable, "-m", "creatures.view", "--size", "320x180"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            xdotool("search --sync --onlyvisible --name forager")
            xdotool("key n q")
            assert viewer.communicate(timeout=60)[0].startswith("Episode 1: ")
        finally:
            viewer.kill()
    assert viewer.returncode == 0
