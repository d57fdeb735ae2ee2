"""The stock designs, what a yard will fit to them, and what it refuses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacegod_env
from spacegod_env.broadside import hardpoints, helm, shields
from spacegod_env.broadside.designs import FRAMES, KEEL, stock_design
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.outfitting import designs_of
from spacegod_env.broadside.parts import FACILITIES, PARTS, SIZES
from spacegod_env.core.errors import SpaceGodError
from yard import design

WARSHIPS = ("corvette", "frigate", "destroyer", "cruiser", "command", "battleship", "gate_breaker", "carrier")


def carried(ship, group):
    return [socket.part for socket in ship.hardpoints.get(group, [])]


def names(ship, group):
    return sorted(part.name for part in carried(ship, group))


def figure(name):
    return {ship: stock_design(ship).figures[name] for ship in WARSHIPS}


def acceleration(ship):
    return ship.figures["main_thrust"] / ship.figures["mass"]


def output(ship, group):
    fleets = Fleets((ship,), (ship,))
    return np.asarray(hardpoints.outputs(hardpoints.whole(fleets, (2, 1)), fleets, group))


@pytest.mark.parametrize("name", FRAMES)
def test_every_stock_design_is_one_that_a_yard_would_fit(name):
    stock = stock_design(name)

    refitted = design(name, sockets={socket.name: socket.part.name for socket in stock.sockets})

    assert (refitted.sockets, refitted.figures, refitted.price) == (stock.sockets, stock.figures, stock.price)
    assert 1 <= FRAMES[name]["free"] <= 6


def test_a_frigate_is_the_fastest_warship_and_carries_no_gun():
    frigate, destroyer = stock_design("frigate"), stock_design("destroyer")

    assert max(WARSHIPS, key=figure("top_speed").get) == "frigate"
    assert acceleration(frigate) / acceleration(destroyer) == pytest.approx(2, rel=0.15)
    assert frigate.figures["length"] < destroyer.figures["length"]
    assert (names(frigate, "gun"), len(carried(frigate, "engine"))) == ([], 4)
    assert names(frigate, "launcher") == ["antimatter_tube"] * 2 + ["long_rack"] * 4
    assert all(socket.bears_on(KEEL) for socket in frigate.hardpoints["launcher"])


def test_a_command_cruiser_lies_between_a_cruiser_and_a_battleship_and_carries_the_fleets_staff():
    cruiser, command, battleship = map(stock_design, ("cruiser", "command", "battleship"))

    assert [command.figures[name] for name in ("crew", "suites", "arrays", "computers")] == [1400, 1, 1, 2]
    assert cruiser.figures["length"] < command.figures["length"] < battleship.figures["length"]
    assert command.price > cruiser.price
    assert len(carried(command, "gun")) < len(carried(cruiser, "gun"))


def test_a_gate_breaker_is_the_most_armoured_and_brawls_with_eight_plasma_cannon():
    breaker, battleship = stock_design("gate_breaker"), stock_design("battleship")
    abeam = [sum(gun.axis[1] * side > 0.9 for gun in breaker.hardpoints["gun"]) for side in (1, -1)]

    assert (breaker.figures["crew"], breaker.figures["marines"]) == (2200, 340)
    assert (names(breaker, "gun"), names(breaker, "launcher")) == (["plasma"] * 8, ["shuttle"] * 2)
    assert (sum(gun.bears_on(KEEL) for gun in breaker.hardpoints["gun"]), abeam) == (2, [3, 3])
    assert max(WARSHIPS, key=figure("armour").get) == max(WARSHIPS, key=figure("marines").get) == "gate_breaker"
    assert acceleration(breaker) == min(acceleration(stock_design(name)) for name in WARSHIPS)
    assert breaker.figures["hull"] > battleship.figures["hull"]
    assert breaker.price > battleship.price


def test_a_battleships_spinal_guns_outreach_all_else_that_it_carries():
    battleship = stock_design("battleship")
    weapons = carried(battleship, "gun") + carried(battleship, "launcher")

    assert [part.name for part in sorted(weapons, key=lambda part: -part.range)[:2]] == [
        "spinal_railgun",
        "spinal_coilgun",
    ]


def test_a_spinal_plasma_cannon_does_1800_bleeding_to_a_third_at_22_kilometres():
    refitted = design("battleship", sockets={"dorsal_spine": "spinal_plasma"})

    cannon = carried(refitted, "gun")[0]
    assert (cannon.damage, cannon.damage * cannon.bleed, cannon.range) == pytest.approx((1800, 600, 22_000), rel=1e-4)


def test_a_spinal_gun_costs_four_turrets_materials_and_a_lance_eight_railguns():
    price = {name: part.price for name, part in PARTS.items()}

    assert (price["spinal_railgun"], price["spinal_plasma"]) == (4 * price["railgun"], 4 * price["plasma"])
    assert price["tachyon_lance"] == 8 * price["railgun"]


@pytest.mark.parametrize(("stripped", "rate"), [(0, 1), (1, 0.5), (2, 0.25)])
def test_spinal_mounts_recharge_at_their_plants_share_of_the_rate_and_a_quarter_with_none(stripped, rate):
    refitted = design("battleship", strip=["spinal_plant"] * stripped)

    assert [part.reload for part in carried(refitted, "gun") if part.spinal] == [30 / rate, 15 / rate]


def test_facilities_take_their_sections():
    sections = {"marine_habitat": 1, "assault_bay": 2, "sensor_array": 2, "spinal_plant": 3}

    assert {name: FACILITIES[name].sections for name in sections} == sections


@pytest.mark.parametrize(("ship", "socket"), [("battleship", "ventral_spine"), ("carrier", "bow")])
def test_a_great_yard_lays_a_lance_along_the_keel_of_a_battleship_or_a_carrier(ship, socket):
    refitted = design(ship, sockets={socket: "tachyon_lance"}, yard=2)

    (lance,) = (each for each in refitted.sockets if each.part.name == "tachyon_lance")
    assert (lance.name, lance.axis, lance.cone) == (socket, KEEL, 10)


def test_a_phaser_fits_any_energy_mount_of_a_destroyer_even_one_for_point_defence():
    stock = stock_design("destroyer")
    energy = [socket.name for socket in stock.sockets if socket.type == "energy"]

    refitted = design("destroyer", sockets=dict.fromkeys(energy, "phaser"))

    assert names(refitted, "gun").count("phaser") == len(energy)
    assert names(stock, "defence")
    assert not names(refitted, "defence")


def test_a_torpedo_tube_fits_a_missile_mount_that_bears_on_the_bow_and_is_then_fixed():
    (tube,) = (each for each in design("cruiser", sockets={"rack": "torpedo_tube"}).sockets if each.name == "rack")

    assert tube.bears_on(KEEL)
    assert not tube.bears_on((0, 0, -1))


def test_a_hardened_generator_holds_and_regrows_half_as_much_again_on_its_own_patch():
    emitting = output(design("cruiser", sockets={"bow_emitter": "hardened_shield"}), "emitter")
    emitters = shields.Emitters(np.float32(600), np.float32(60), np.float32(0))
    full = shields.raised(emitting, emitters)

    regrown = shields.soak(shields.raised(0 * emitting, emitters), 0 * emitting, emitting, emitters, 1.0, False)

    assert list(full.charge[:, 0, 0]) == [150, *[100] * 5]
    assert list(regrown.charge[:, 0, 0]) == [15, *[10] * 5]


def test_torch_drives_push_30_percent_harder():
    refitted = design("cruiser", sockets={"engine_1": "torch_drive", "engine_2": "torch_drive"})

    driven = helm.driven(refitted.figures, output(refitted, "engine").mean())

    assert driven["main_thrust"] == pytest.approx(1.3 * stock_design("cruiser").figures["main_thrust"])


@pytest.mark.parametrize(
    ("facility", "gains"),
    [
        ("armour_plate", {"armour", "hull", "mass"}),
        ("cargo_racks", {"cargo", "mass"}),
        ("scanner_suite", {"sensors"}),
        ("brig", {"cells"}),
        ("marine_habitat", {"marines"}),
        ("comms_suite", {"suites"}),
        ("targeting_computer", {"computers"}),
        ("sensor_array", {"arrays", "sensors"}),
    ],
)
def test_a_facility_adds_to_its_own_figures(facility, gains):
    stock, refitted = stock_design("cruiser").figures, design("cruiser", add=facility).figures

    assert {name for name in stock if refitted[name] > stock[name]} - {"mass"} == gains - {"mass"}
    assert "mass" not in gains or refitted["mass"] > stock["mass"]


def test_a_scanner_adds_half_the_sensors_reach_and_an_array_is_worth_three():
    stock, scanner, array = (
        design("cruiser", add=add).figures["sensors"] for add in ([], "scanner_suite", "sensor_array")
    )

    assert (scanner / stock, array / stock) == (1.5, 2.5)


@pytest.mark.parametrize("ship", ["destroyer", "cruiser", "battleship"])
def test_a_habitat_quarters_fifty_marines_for_each_unit_of_scale(ship):
    more = design(ship, add="marine_habitat").figures["marines"] - stock_design(ship).figures["marines"]

    assert more == 50 * FRAMES[ship]["scale"]
    assert design(ship, strip="marine_habitat").figures["marines"] == 0


def test_a_bay_readies_a_team_in_two_minutes_and_sooner_with_more_habitats():
    one, two = (design("destroyer", add=["assault_bay", *more]) for more in ([], ["marine_habitat"]))

    assert carried(one, "launcher")[-1].reload == 120
    assert carried(two, "launcher")[-1].reload < 120


def test_added_mass_costs_acceleration():
    plated, gunned = design("destroyer", add="armour_plate"), design("destroyer", sockets={"ventral": "phaser"})

    assert max(acceleration(plated), acceleration(gunned)) < acceleration(stock_design("destroyer"))


def test_a_refit_costs_its_parts_and_a_quarter_for_labour_less_half_of_the_old_ones():
    refitted = design("cruiser", sockets={"ventral": "heavy_laser"}, add="brig", strip="marine_habitat")

    bought = PARTS["heavy_laser"].price + FACILITIES["brig"].price
    sold = PARTS["phaser"].price + FACILITIES["marine_habitat"].price
    assert refitted.price - stock_design("cruiser").price == pytest.approx(1.25 * bought - 0.5 * sold)


def test_stripping_a_facility_frees_its_sections():
    refitted = design("battleship", strip="spinal_plant", add=["brig"] * (FRAMES["battleship"]["free"] + 3))

    assert refitted.facilities.count("spinal_plant") == 1


def test_a_loadout_is_a_class_that_a_fleet_can_list_and_its_figures_are_that_ships_params():
    loadouts = {"Heavy": {"like": "destroyer", "add": ["armour_plate"]}}

    task = spacegod_env.make("fleet-battle", blue="2 heavy, destroyer", red="destroyer", loadouts=loadouts)

    heavy, stock = design("destroyer", add="armour_plate").figures["hull"], FRAMES["destroyer"]["hull"]
    assert task.params["hull"][:, 0] == pytest.approx([heavy, heavy, stock, stock])


def too_many(ship, facility="brig"):
    return [facility] * (FRAMES[ship]["free"] + 1)


REFUSALS = {
    "a part of another type": ("cruiser", {"sockets": {"dorsal": "laser"}}, "dorsal .*ballistic.* it takes railgun"),
    "a gun for an engine": ("cruiser", {"sockets": {"engine_1": "laser"}}, "it takes drive, torch_drive"),
    "a part too large": ("destroyer", {"sockets": {"ventral": "heavy_laser"}}, "small socket.* is medium"),
    "a tube on a small mount": ("destroyer", {"sockets": {"rack": "torpedo_tube"}}, "small socket"),
    "a phaser on a battleship": ("battleship", {"sockets": {"ventral": "phaser"}}, "only a destroyer or a cruiser"),
    "plasma on a cruiser": ("cruiser", {"sockets": {"ventral": "plasma"}}, "only a battleship or a gate_breaker"),
    "plasma on a small mount": ("battleship", {"sockets": {"upper_defence": "plasma"}}, "small socket"),
    "a coilgun off the spine": ("battleship", {"sockets": {"dorsal": "spinal_coilgun"}}, "not for a spinal_coilgun"),
    "a turret on the spine": ("battleship", {"sockets": {"dorsal_spine": "railgun"}}, "not for a railgun"),
    "a lance at a small yard": ("carrier", {"sockets": {"bow": "tachyon_lance"}}, "write yard = 2"),
    "a lance on another class": (
        "gate_breaker",
        {"sockets": {"port_bow": "tachyon_lance"}, "yard": 2},
        "only a battleship or a carrier",
    ),
    "a lance on the beam": (
        "battleship",
        {"sockets": {"port_fore": "tachyon_lance"}, "yard": 2},
        "does not bear on the bow",
    ),
    "a tube astern": ("platform", {"sockets": {"aft_rack": "torpedo_tube"}}, "does not bear on the bow"),
    "a frigate's tube elsewhere": ("cruiser", {"sockets": {"tube": "antimatter_tube"}}, "only a frigate"),
    "a round in place of a launcher": ("cruiser", {"sockets": {"rack": "breacher"}}, "not for a breacher"),
    "no emitter": ("cruiser", {"sockets": {"bow_emitter": "empty"}}, "cannot be left empty"),
    "no engine": ("cruiser", {"sockets": {"engine_1": "empty"}}, "cannot be left empty"),
    "no radiator": ("cruiser", {"sockets": {"port_aft_radiator": "empty"}}, "cannot be left empty"),
    "more than the hull has room for": ("cruiser", {"add": too_many("cruiser")}, "sections, and the hull has"),
    "a facility larger than the hull": ("corvette", {"add": "spinal_plant"}, "need 3 sections"),
    "a habitat in a small hull": ("corvette", {"add": "marine_habitat"}, "too small for a marine_habitat"),
    "a bay with no habitat": ("cruiser", {"add": "assault_bay", "strip": "marine_habitat"}, "needs a marine_habitat"),
    "stripping what is not there": ("cruiser", {"strip": "brig"}, "no brig left to strip"),
    "stripping one thing twice": ("cruiser", {"strip": ["marine_habitat"] * 2}, "no marine_habitat left"),
    "squadrons with no hangar": ("battleship", {"squadrons": 1}, "no hangars"),
    "a fifth squadron": ("carrier", {"squadrons": 5}, "squadrons"),
    "a yard that there is not": ("cruiser", {"yard": 4}, "yard"),
    "an unknown class": ("crusier", {}, "cruiser"),
    "an unknown socket": ("cruiser", {"sockets": {"dorsel": "railgun"}}, "dorsal"),
    "an unknown part": ("cruiser", {"sockets": {"dorsal": "railgnu"}}, "railgun"),
    "an unknown facility": ("cruiser", {"add": "armor_plate"}, "armour_plate"),
    "an unknown option": ("cruiser", {"socket": {}}, "sockets"),
}


@pytest.mark.parametrize(("like", "loadout", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_a_yard_refuses_with_the_loadouts_name_and_the_reason(like, loadout, reason):
    with pytest.raises(SpaceGodError, match=reason) as refusal:
        spacegod_env.make("broadside", loadouts={"ours": {"like": like, **loadout}})

    assert "loadout ours" in str(refusal.value)


@pytest.mark.parametrize(
    ("loadouts", "reason"),
    [
        ({"cruiser": {"like": "cruiser"}}, "a name of its own"),
        ({"2nd": {"like": "cruiser"}}, "a name of its own"),
        ({"a,b": {"like": "cruiser"}}, "a name of its own"),
        ({"ours": {"like": "cruiser"}, "Ours": {"like": "frigate"}}, "a name of its own"),
        ({"ours": "cruiser"}, "must be a table"),
        ({"ours": {}}, "like"),
        ({f"ship_{n}": {"like": "cruiser"} for n in range(65)}, "at most 64 loadouts"),
    ],
)
def test_a_loadout_needs_a_name_of_its_own_and_a_frame(loadouts, reason):
    with pytest.raises(SpaceGodError, match=reason):
        designs_of(loadouts)


@given(st.sampled_from(list(FRAMES)), st.data())
def test_whatever_a_yard_accepts_fits_the_hull(like, data):
    stock = stock_design(like)
    socket = data.draw(st.sampled_from(stock.sockets))
    part = data.draw(st.sampled_from([name for name, part in PARTS.items() if part.mount == socket.type]))
    add = data.draw(st.lists(st.sampled_from(list(FACILITIES)), max_size=2))
    try:
        refitted = design(like, sockets={socket.name: part}, add=add, yard=2)
    except SpaceGodError:
        return

    assert SIZES.index(PARTS[part].size) <= SIZES.index(socket.size)
    assert sum(FACILITIES[name].sections for name in add) <= FRAMES[like]["free"]
    assert min(refitted.price, refitted.figures["mass"], refitted.figures["hull"]) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blue": "a", "loadouts": {"a": {"like": "freighter", "add": "armour_plate"}}}, "no yard will fit"),
        ({"blue": "a", "loadouts": {"a": {"like": "platform", "add": "assault_bay"}}}, "is no warship"),
        (
            {
                "blue": "a",
                "loadouts": {"a": {"like": "battleship", "yard": 2, "sockets": {"ventral": "tachyon_lance"}}},
            },
            "fires along the keel",
        ),
        ({"loadouts": {"spare": {"like": "cruiser"}}}, "no side has a ship of the loadout spare"),
        ({"pilots": "ace"}, "leave out pilots"),
    ],
)
def test_a_scenario_that_would_not_do_as_it_says_is_refused(options, message):
    with pytest.raises(SpaceGodError, match=message):
        spacegod_env.make("fleet-battle", **options)


def test_an_empty_scenario_file_is_refused(tmp_path):
    (tmp_path / "empty.toml").touch()

    with pytest.raises(SpaceGodError, match="is empty"):
        spacegod_env.make("fleet-battle", scenario=tmp_path / "empty.toml")


def test_an_x_after_a_count_means_times_unless_a_class_begins_with_it():
    loadouts = {name: {"like": "corvette"} for name in ("ray", "xray")}
    fleets = spacegod_env.make("fleet-battle", blue="2X ray, 1 xray, 1xray, 1 x xray", loadouts=loadouts).rules.fleets

    assert [design.name for design in fleets.blue] == ["ray", "ray", "xray", "xray", "xray"]
