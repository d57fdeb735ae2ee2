"""Plain Stable-Baselines3 PPO learns to fight, from the default reward and with no teacher."""

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

import spacegod_env

env = VecMonitor(spacegod_env.sb3_vec_env("SpaceGod/Duel-v0", num_envs=256))
model = PPO("MlpPolicy", env, n_steps=32, batch_size=1024, n_epochs=4, seed=0, verbose=1).learn(3_000_000)
judge = VecMonitor(spacegod_env.sb3_vec_env("SpaceGod/Duel-v0", num_envs=250, reward="sparse"))
print(f"score against scripted:0: {(evaluate_policy(model, judge, n_eval_episodes=1000)[0] + 1) / 2:.3f}")
