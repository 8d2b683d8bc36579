# A Ray cluster on AWS: `ray up cluster.yaml`, from the repository's root. docs/cluster.md walks through it.
cluster_name: binvqa
max_workers: 6
idle_timeout_minutes: 5

# Ray's own security group admits SSH, and the nodes to each other. Nothing else is open.
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # an idle worker is terminated, and its disk with it

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 2}  # of 4; the others are for Ray and the driver
    max_workers: 0
    node_config:
      InstanceType: m7i.xlarge
      IamInstanceProfile: {Name: binvqa-head}
      # Ubuntu 24.04 with NVIDIA's driver. Put an ami-... id here to freeze the system as well as the packages.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      MetadataOptions: &metadata {HttpTokens: required}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, DeleteOnTermination: true}
  cpu:
    resources: {CPU: 16}
    min_workers: 0
    max_workers: 4
    node_config:
      InstanceType: m7i.4xlarge
      IamInstanceProfile: {Name: binvqa-worker}
      ImageId: *image
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk
  gpu:
    resources: {CPU: 48, GPU: 4}
    labels: {binvqa-node: gpu}  # keeps a job on CPUs from starting these
    min_workers: 0
    max_workers: 2
    node_config:
      InstanceType: g5.12xlarge
      IamInstanceProfile: {Name: binvqa-worker}
      ImageId: *image
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk

# Named one by one, so that no data, results or AWS keys travel. `ray up` adds Ray's token and the cluster's SSH key.
file_mounts:
  /home/ubuntu/binvqa/binvqa: ./binvqa
  /home/ubuntu/binvqa/jobs: ./jobs
  /home/ubuntu/binvqa/Makefile: ./Makefile
  /home/ubuntu/binvqa/README.md: ./README.md
  /home/ubuntu/binvqa/constraints.txt: ./constraints.txt
  /home/ubuntu/binvqa/pyproject.toml: ./pyproject.toml
rsync_exclude: ["**/__pycache__"]

# Every node gets the packages that constraints.txt pins, the spaCy model with its vectors, and the photo models.
setup_commands:
  # At first boot Ubuntu's own updates hold apt's locks, and `apt-get update` does not wait for them.
  - >-
    for try in $(seq 60); do sudo apt-get update -qq &&
    sudo DEBIAN_FRONTEND=noninteractive apt-get install -y -qq make python3-venv && break;
    sleep 10; [ "$try" -lt 60 ]; done
  - make -C ~/binvqa install-photos
  - grep -q binvqa/.venv ~/.bashrc || echo 'export PATH="$HOME/binvqa/.venv/bin:$PATH"' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

# The dashboard, which runs any job that it is sent, listens on the head's loopback; `ray dashboard` tunnels to it.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
