#!/bin/bash
#SBATCH --partition=gpu
#SBATCH --gres=gpu:a40:2
#SBATCH --mem=48G
#SBATCH --time=8:00:00

srun python train.py
